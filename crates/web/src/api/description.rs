//! What the OpenAPI description says of every operation alike.

use utoipa::openapi::security::{HttpAuthScheme, HttpBuilder, SecurityScheme};
use utoipa::openapi::{Content, Info, ObjectBuilder, OpenApi, Ref, ResponseBuilder, Type};
use utoipa::{PartialSchema, ToSchema};

use super::error::ApiError;

const ABOUT: &str = "One organization's reviews, findings, feedback and usage. An admin makes a \
    token in the console, under API. Replies may gain fields, and enumerations values.";

const REFUSALS: [(&str, &str); 6] = [
    ("400", "A parameter or field is wrong, or unknown."),
    ("401", "The token is missing, wrong, expired or revoked."),
    ("403", "The token lacks the scope, or the organization is suspended."),
    ("404", "The organization has no such thing."),
    ("413", "The body is over 1 MiB."),
    ("429", "The token has made 600 requests this minute. `Retry-After` has the seconds to wait."),
];

pub fn complete(mut api: OpenApi) -> OpenApi {
    api.info = Info::new("Plumbline", "1");
    api.info.description = Some(ABOUT.into());
    let components = api.components.get_or_insert_default();
    components.schemas.insert(ApiError::name().into(), ApiError::schema());
    let bearer = HttpBuilder::new().scheme(HttpAuthScheme::Bearer).build();
    components.add_security_scheme("token", SecurityScheme::Http(bearer));

    let items = api.paths.paths.values_mut();
    for operation in items.flat_map(|item| [&mut item.get, &mut item.post, &mut item.put]).flatten()
    {
        for (status, meaning) in REFUSALS {
            let body = Content::new(Some(Ref::from_schema_name(ApiError::name())));
            let refusal =
                ResponseBuilder::new().description(meaning).content("application/json", body);
            operation.responses.responses.entry(status.into()).or_insert(refusal.into());
        }
    }
    api
}

/// For an enumeration of a crate that knows nothing of OpenAPI.
pub fn one_of(values: &[impl ToString]) -> ObjectBuilder {
    let names = values.iter().map(ToString::to_string);
    ObjectBuilder::new().schema_type(Type::String).enum_values(Some(names))
}
