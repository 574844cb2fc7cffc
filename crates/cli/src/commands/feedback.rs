//! `plumbline feedback`

use std::path::PathBuf;
use std::process::ExitCode;

use domain::Clock;
use domain::words::count;
use eval::{Saved, feedback};

use crate::terminal;

#[derive(clap::Args)]
pub struct Arguments {
    /// A result, as `review --json` printed it. Without --apply, a form for it is printed
    result: PathBuf,
    /// A filled-in form, to be written into the result
    #[arg(long, value_name = "FORM")]
    apply: Option<PathBuf>,
    /// The name to put in the form
    #[arg(
        long,
        env = "USER",
        hide_env_values = true,
        default_value = "",
        hide_default_value = true
    )]
    by: String,
}

pub fn run(Arguments { result, apply, by }: Arguments) -> anyhow::Result<ExitCode> {
    let mut saved = Saved::read(&result)?;
    let said = match apply {
        None => feedback::template(&saved, &by).trim_end().to_owned(),
        Some(form) => {
            let changed = feedback::apply(&mut saved, &form, Clock::default().now())?;
            saved.write(&result)?;
            format!("Recorded feedback on {} in {}.", count(changed, "finding"), result.display())
        }
    };
    terminal::print(&terminal::plain(&said))?;
    Ok(ExitCode::SUCCESS)
}
