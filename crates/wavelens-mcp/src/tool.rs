//! What all tools share: their schema, their errors, and the arguments that size an answer.

use anyhow::anyhow;
use rmcp::model::{JsonObject, ToolAnnotations};
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde::de::DeserializeOwned;
use serde_json::Value;
use wavelens_output::escape;

use crate::flags::as_arguments;
use crate::part::Part;
use crate::state::State;

/// The arguments of a tool. Their doc comments are what an agent reads.
pub trait Tool: DeserializeOwned + JsonSchema {
    const NAME: &str;

    /// The whole answer, however long.
    fn answer(self, state: &State) -> anyhow::Result<String>;
}

/// The text of an answer, or of an error.
pub type Reply = Result<String, String>;

pub struct Entry {
    pub listed: rmcp::model::Tool,
    pub call: fn(JsonObject, &State) -> Reply,
}

impl Entry {
    pub fn of<T: Tool>() -> Self {
        let (mut schema, mut shared) = (schema::<T>(), schema::<Part>());
        let description = schema.remove("description").unwrap_or_default();
        if let (Value::Object(own), Value::Object(shared)) =
            (&mut schema["properties"], &mut shared["properties"])
        {
            own.append(shared);
        }
        let description = description.as_str().unwrap_or_default().to_owned();
        let annotations = ToolAnnotations::new().read_only(true).open_world(false);
        let listed = rmcp::model::Tool::new(T::NAME, description, schema).annotate(annotations);
        Self { listed, call: call::<T> }
    }
}

/// A schema with no references and no choice of types, as some models take no other.
fn schema<T: JsonSchema>() -> JsonObject {
    let simplify = |schema: &mut Schema| {
        for keyword in ["$schema", "title", "format"] {
            schema.remove(keyword);
        }
        if let Some(Value::Array(types)) = schema.get("type") {
            schema.insert("type".into(), types[0].clone());
        }
        if let Some(Value::String(text)) = schema.get_mut("description") {
            *text = text.replace('\n', " ");
        }
    };
    let settings = SchemaSettings::default().with(|it| it.inline_subschemas = true);
    let generator = settings.with_transform(RecursiveTransform(simplify)).into_generator();
    std::mem::take(generator.into_root_schema_for::<T>().ensure_object())
}

fn call<T: Tool>(mut arguments: JsonObject, state: &State) -> Reply {
    // Some models write out every argument, with null for those that they do not mean.
    arguments.retain(|_, value| !value.is_null());
    let (shared, own) = arguments.into_iter().partition(|(name, _)| Part::takes(name));
    let answer = || parse::<Part>(shared)?.of(&as_arguments(&parse::<T>(own)?.answer(state)?));
    answer().map_err(|error| {
        let notes = error.downcast_ref().into_iter().flat_map(wavelens_api::Error::notes);
        let notes = notes.map(|note| format!("note: {}", note.message));
        let lines = [format!("{error:#}")].into_iter().chain(notes);
        let text = String::from_iter(lines.map(|it| escape::terminal(&it).into_owned() + "\n"));
        Part::start_of(&as_arguments(&text))
    })
}

fn parse<T: DeserializeOwned>(arguments: JsonObject) -> anyhow::Result<T> {
    serde_path_to_error::deserialize(Value::Object(arguments))
        .map_err(|error| anyhow!("bad arguments: {error}"))
}
