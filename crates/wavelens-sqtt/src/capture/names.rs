//! The file names that rocprofv3 gives. A prefix is free text, so names are read from the right.

use std::path::Path;

pub(super) fn lowercase_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase()
}

pub(super) fn is_named(path: &Path, name: &str) -> bool {
    lowercase_name(path) == name
}

/// `<prefix>_<agent>_shader_engine_<engine>_<dispatch>.att`
#[derive(Debug, PartialEq, Eq)]
pub(super) struct TraceName {
    pub prefix: String,
    pub agent: u64,
    pub engine: u32,
    pub dispatch: u64,
}

impl TraceName {
    pub fn of(path: &Path) -> Option<Self> {
        let name = lowercase_name(path);
        let (head, numbers) = name.strip_suffix(".att")?.rsplit_once("shader_engine_")?;
        let (engine, dispatch) = numbers.split_once('_')?;
        let head = head.trim_end_matches('_');
        let (prefix, agent) = head.rsplit_once('_').unwrap_or(("", head));
        let (prefix, agent) = agent.parse().map_or((head, 0), |agent| (prefix, agent));
        Some(Self {
            prefix: prefix.to_owned(),
            agent,
            engine: engine.parse().ok()?,
            dispatch: dispatch.parse().ok()?,
        })
    }
}

/// The prefix of `<prefix>_<gfx>_code_object_id_<n>.out`.
pub(super) fn object_prefix(path: &Path) -> Option<String> {
    let name = lowercase_name(path);
    let head = name.rsplit_once("code_object_id_")?.0.trim_end_matches('_');
    Some(head.rsplit_once('_').map_or("", |(prefix, _gfx)| prefix).to_owned())
}

/// The agent and dispatch in `ui_output_agent_<agent>_dispatch_<dispatch>`; 0 where there is none.
pub(super) fn folder_numbers(folder: &Path) -> (u64, u64) {
    let name = lowercase_name(folder);
    let after =
        |word| name.rsplit_once(word)?.1.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok();
    let trailing = || name.rsplit(|c: char| !c.is_ascii_digit()).next()?.parse().ok();
    (after("agent_").unwrap_or(0), after("dispatch_").or_else(trailing).unwrap_or(0))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn prefixes_may_hold_underscores_and_numbers() {
        let name = |text: &str| TraceName::of(Path::new(text));
        let expected =
            TraceName { prefix: "my_run_2".into(), agent: 50282, engine: 3, dispatch: 20 };
        assert_eq!(name("out/my_run_2_50282_shader_engine_3_20.ATT"), Some(expected));
        assert_eq!(
            name("run_shader_engine_0_1.att").map(|name| (name.prefix, name.agent)),
            Some(("run".into(), 0))
        );
        assert_eq!(name("file123.att"), None);
        assert_eq!(
            object_prefix(Path::new("my_run_2_gfx942_code_object_id_7.out")).unwrap(),
            "my_run_2"
        );
    }

    #[test]
    fn folders_give_their_numbers() {
        assert_eq!(folder_numbers(Path::new("ui_output_agent_585_dispatch_44_small")), (585, 44));
        assert_eq!(folder_numbers(Path::new("ui_output_gemm7")), (0, 7));
    }
}
