//! The list of tools, bad calls, and calls that overlap.

use serde_json::json;

use crate::client::{Place, assert_has};

const SUMMARY: &str = r#"summary {"path": "profile"}"#;

#[test]
fn every_tool_and_argument_is_described_in_a_plain_schema() {
    let place = Place::with(&[]);
    let mut client = place.serve(&[]);
    assert_eq!(client.greeting["serverInfo"]["name"], "wavelens");
    assert_has(client.greeting["instructions"].as_str().unwrap(), "work");
    let list = client.request("tools/list", json!({}));
    let tools = list["result"]["tools"].as_array().unwrap();
    assert_eq!(tools[0]["name"], "summary");
    assert_eq!(tools[0]["inputSchema"]["required"], json!(["path"]));
    let manual = include_str!("../../../../docs/mcp.md");
    for tool in tools {
        assert!(tool["description"].as_str().unwrap().len() > 100, "{tool}");
        assert_eq!(tool["annotations"]["readOnlyHint"], true);
        let row = format!("| `{}` |", tool["name"].as_str().unwrap());
        let row = manual.lines().find(|line| line.starts_with(&row)).unwrap();
        for (name, argument) in tool["inputSchema"]["properties"].as_object().unwrap() {
            assert!(
                argument["description"].is_string() && argument["type"].is_string(),
                "{argument}"
            );
            let is_shared = ["path", "max_bytes", "from_line"].contains(&&**name);
            assert!(is_shared || row.contains(&format!("`{name}`")), "{name} is not in {row}");
        }
    }
}

#[test]
fn a_bad_call_says_why_and_fails_alone() {
    let place = Place::with(&["profile"]);
    place.write("work/cut/7_results.json", r#"{"rocprofiler-sdk-tool": [{"#);
    let mut client = place.serve(&[]);
    let before = client.answer(SUMMARY);
    for (call, why) in [
        ("summary {}", "missing field `path`"),
        (r#"summary {"path": ""}"#, "a path is empty"),
        (r#"summary {"path": "nowhere"}"#, "nowhere: No such file"),
        (r#"summary {"path": "cut"}"#, "found 1 file cut short"),
        (r#"summary {"path": "a\u0000b"}"#, "a\\u{0}b"),
        (r#"summary {"path": "profile", "kernal": "gemm"}"#, "`kernel`"),
        (r#"summary {"path": "profile", "kernel": "k000000"}"#, "k000000"),
        (r#"summary {"path": "profile", "top": 0}"#, "top: invalid value"),
        (r#"summary {"path": "profile", "max_bytes": 10}"#, "at least 1000"),
        (r#"summary {"path": "profile", "from_line": 5000}"#, "has only"),
        (r#"hotspots {"path": "profile", "by": "wave"}"#, "`instruction`, `line`"),
        (r#"hotspots {"path": "profile", "around": "here"}"#, "such as 0x1a40"),
        (r#"hotspots {"path": "profile", "around": "0x1"}"#, "leave `around` out"),
        (r#"whatif {"path": "profile", "edits": ["faster"]}"#, "`edits` \"faster\""),
        (r#"counters {"path": "profile"}"#, "found no counters"),
        (r#"diff {"before": "profile", "after": "nowhere"}"#, "AFTER: nowhere"),
        (r#"isa {"path": "profile", "workgroup_size": 0}"#, "from 1 to 1024"),
    ] {
        assert_has(&client.error(call), why);
    }
    let long = client.error(&format!(r#"summary {{"path": "{}"}}"#, "é".repeat(20_000)));
    assert!(long.len() <= 8000);
    let unknown = client.request("tools/call", json!({"name": "export"}));
    assert_has(unknown["error"]["message"].as_str().unwrap(), "summary, hotspots");
    client.send_line("this is not JSON");
    assert_eq!(
        client.answer(r#"summary {"path": "profile", "kernel": null, "all": null}"#),
        before
    );
}

#[test]
fn calls_may_overlap_and_a_cancelled_one_spoils_no_other() {
    let place = Place::with(&["profile"]);
    let expected = place.serve(&[]).answer(SUMMARY);
    let mut client = place.serve(&["--threads", "1"]);
    let call = json!({"name": "summary", "arguments": {"path": "profile"}});
    let mut ids = Vec::from_iter((0..7).map(|_| client.start("tools/call", call.clone())));
    client.notify("notifications/cancelled", json!({"requestId": ids.remove(0)}));
    while !ids.is_empty() {
        let reply = client.receive();
        if let Some(at) = ids.iter().position(|&id| reply["id"] == id) {
            assert_eq!(reply["result"]["content"][0]["text"], expected);
            ids.remove(at);
        }
    }
}

#[test]
fn a_missing_folder_stops_it_at_once_and_an_empty_input_quietly() {
    let place = Place::with(&[]);
    let refused = place.command(&["mcp", "nowhere"]).output().unwrap();
    assert_eq!((refused.status.code(), refused.stdout.len()), (Some(2), 0));
    assert_has(&String::from_utf8_lossy(&refused.stderr), "nowhere");
    let ended = place.command(&["mcp"]).output().unwrap();
    assert_eq!((ended.status.code(), ended.stdout.len(), ended.stderr.len()), (Some(0), 0, 0));
}
