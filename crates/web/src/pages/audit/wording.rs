//! Says what an audit entry records. Entries outlive releases, so an action that this one does not
//! know is put in the words of its name.

use store::audit::Action;
use store::audit_log::Entry;

pub fn sentence(entry: &Entry) -> String {
    let words = |action| if entry.succeeded { Some(done(action)) } else { tried(action) };
    match (entry.action.parse().ok().and_then(words), entry.subject.as_str()) {
        (Some(template), subject) => template.replacen("{}", subject, 1),
        (None, "") => label(&entry.action),
        (None, subject) => format!("{}: {subject}", label(&entry.action)),
    }
}

/// "Change role", from `change_role`.
pub fn label(action: &str) -> String {
    let words = action.replace('_', " ").replace("github", "GitHub").replace("mfa", "MFA");
    crate::page::initial(&words).chars().chain(words.chars().skip(1)).collect()
}

/// It names every action, so that a new one does not compile without its sentence.
fn done(action: Action) -> &'static str {
    match action {
        Action::AcceptInvitation => "Accepted an invitation, and joined as {}",
        Action::AddAuthenticatorApp => "Added an authenticator app",
        Action::AddKey => "Added the model key {}",
        Action::AddPasskey => "Added the passkey “{}”",
        Action::ChangeAddress => "Changed their address",
        Action::ChangePassword => "Changed their password",
        Action::ChangeRetention => "Changed how long code is kept to {}",
        Action::ChangeRole => "Changed the role of {}",
        Action::ChangeSettings => "Changed settings: {}",
        Action::ChangeSubscription => "Learned from Stripe that the subscription is {}",
        Action::CloseSignUps => "Closed sign-ups",
        Action::ConnectInstallation => "Connected the GitHub account {}",
        Action::CreateAccount => "Created an account",
        Action::CreateApiToken => "Created the API token {}",
        Action::CreateOperator => "Created an operator's account",
        Action::CreateOrganization => "Created the organization “{}”",
        Action::DeleteAccount => "Deleted their account",
        Action::DeleteKey => "Deleted the model key {}",
        Action::DeleteOrganization => "Deleted the organization {}",
        Action::DeleteRule => "Deleted a rule of {}",
        Action::DiscardJob => "Discarded the job {}",
        Action::DisconnectInstallation => "Disconnected the GitHub account {}",
        Action::EditRule => "Edited a rule of {}",
        Action::EndSessions => "Ended sessions: {}",
        Action::ExportData => "Exported the organization's data",
        Action::ExtendTrial => "Extended the trial of {}",
        Action::Invite => "Invited {}",
        Action::InviteGithubOwner => "Made a link for a GitHub owner to install the App with",
        Action::LeaveOrganization => "Left the organization",
        Action::LinkGithub => "Linked the GitHub account {}",
        Action::OpenBillingPortal => "Opened the billing portal",
        Action::OpenCheckout => "Went to Stripe to subscribe",
        Action::OpenPage => "Used a page ({})",
        Action::OpenSignUps => "Opened sign-ups",
        Action::ReinstateUser => "Restored an account",
        Action::RemoveAuthenticatorApp => "Removed their authenticator app",
        Action::RemoveMember => "Removed {}",
        Action::RemovePasskey => "Removed the passkey “{}”",
        Action::RenameGithubAccount => "Followed the renaming of the GitHub account {}",
        Action::RenameOrganization => "Renamed the organization {}",
        Action::ReplaceKey => "Replaced the model key {}",
        Action::ReplaceRecoveryCodes => "Replaced their recovery codes",
        Action::RequestReview => "Asked for a review of {}",
        Action::RequireMfa => "Required a second factor of everyone",
        Action::RerunReview => "Ran the review of {} again",
        Action::RerunSkipped => "Asked for a review of {}",
        Action::ResetFactors => "Removed an account's second factors, from the command line",
        Action::ResetPassword => "Reset a password",
        Action::RestoreOrganization => "Restored the organization {}",
        Action::ResumeInstallation => {
            "Resumed work for {}, as the App is no longer suspended there"
        }
        Action::RetryJob => "Retried the job {}",
        Action::RevokeApiToken => "Revoked the API token {}",
        Action::RevokeInvitation => "Revoked the invitation to {}",
        Action::SetGithubApp => "Set the GitHub App to {}",
        Action::SignIn => "Signed in ({})",
        Action::SignOut => "Signed out",
        Action::StopRequiringMfa => "Made a second factor optional",
        Action::StopWaivingBilling => "Stopped waiving billing for {}",
        Action::SuspendInstallation => "Stopped work for {}, as the App is suspended there",
        Action::SuspendOrganization => "Suspended the organization {}",
        Action::SuspendUser => "Suspended an account",
        Action::UninstallGithubApp => "Disconnected {}, as the App was uninstalled there",
        Action::UnlinkGithub => "Unlinked the GitHub account {}",
        Action::UseApi => "Used the API token {}",
        Action::UseRecoveryCode => "Used a recovery code",
        Action::WaiveBilling => "Waived billing for {}",
    }
}

/// Only these are ever recorded as refused.
fn tried(action: Action) -> Option<&'static str> {
    Some(match action {
        Action::AcceptInvitation => "Tried to accept the invitation to {}",
        Action::AddKey => "Tried to save the model key {}",
        Action::ChangePassword => "Tried to change their password",
        Action::ChangeRole => "Tried to change the role of {}",
        Action::ConnectInstallation => "Tried to connect {}",
        Action::LeaveOrganization => "Tried to leave the organization",
        Action::OpenPage => "Tried to use a page without access ({})",
        Action::RemoveMember => "Tried to remove {}",
        Action::SignIn => "Tried to sign in ({})",
        Action::UseApi => "Tried to use the API token {}",
        _ => return None,
    })
}
