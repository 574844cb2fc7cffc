//! One exchange with a provider, through genai.
//!
//! genai's errors print the whole prompt, so none of them leaves this module or reaches a log.

mod fault;
mod reply;
mod request;

use domain::Failure;
use genai::chat::ChatOptions;
use genai::resolver::{AuthData, Endpoint};
use genai::{Headers, ModelIden, ServiceTarget};
use serde_json::json;

pub(crate) use self::fault::{Fault, Quirks};
pub(crate) use self::reply::{Bill, Reply};
pub(crate) use self::request::Request;
use crate::Provider;
use crate::kind::Format;
use crate::model::Model;

pub(crate) async fn send(
    http: &reqwest::Client,
    model: &Model,
    request: &Request,
    output_cap: u32,
    quirks: Quirks,
) -> (Result<Reply, Fault>, Bill) {
    let row = model.provider.kind.row();
    let url = match model.provider.url(&["chat", "completions"]) {
        Ok(url) if row.format == Format::Chat => url.to_string(),
        Ok(_) => {
            return (
                Err(Fault::Final(model.provider.misconfigured("is not chat-compatible"))),
                Bill::Nothing,
            );
        }
        Err(failure) => return (Err(Fault::Final(failure)), Bill::Nothing),
    };
    let bearer = model.provider.key().map(|key| ("authorization", format!("Bearer {key}")));
    let target = ServiceTarget {
        endpoint: Endpoint::from_owned(url.clone()),
        auth: AuthData::RequestOverride {
            url,
            headers: bearer.map(Headers::from).unwrap_or_default(),
        },
        model: ModelIden::new(row.adapter, model.id.clone()),
    };
    let cap = if quirks.max_completion_tokens { "max_completion_tokens" } else { "max_tokens" };
    let mut extra = json!({ cap: output_cap });
    if let Some(effort) = model.effort {
        extra["reasoning_effort"] = json!(effort);
    }
    let options = ChatOptions::default().with_capture_raw_body(true).with_extra_body(extra);
    let genai = genai::Client::builder().with_reqwest(http.clone()).build().expect("it has a pool");
    reply::read(
        genai.exec_chat(target, request.chat().clone(), Some(&options)).await,
        model,
        request,
    )
}

pub(crate) async fn list(
    http: &reqwest::Client,
    provider: &Provider,
) -> Result<Vec<String>, Failure> {
    let get = http.get(provider.url(&["models"])?).bearer_auth(provider.key().unwrap_or_default());
    let listed = async { get.send().await?.error_for_status()?.json::<serde_json::Value>().await };
    let listed = listed.await.map_err(|_| provider.misconfigured("did not list its models"))?;
    let ids = listed["data"].as_array().into_iter().flatten().filter_map(|one| one["id"].as_str());
    Ok(ids.map(str::to_owned).collect())
}
