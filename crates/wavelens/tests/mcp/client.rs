//! A client that starts the server, and fails on any line of stdout that is not JSON-RPC.

use std::fs;
use std::io::{BufRead, BufReader, Lines, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::captures;

/// A folder `work` to start the server in, `tmp` for its temporary files, and room beside them.
pub struct Place(TempDir);

impl Place {
    /// With the manual's captures of these `names` in `work`.
    pub fn with(names: &[&str]) -> Self {
        let place = Self(tempfile::tempdir().unwrap());
        ["work", "tmp"].iter().for_each(|it| fs::create_dir(place.path(it)).unwrap());
        names.iter().for_each(|name| captures::make(&place.path("work"), name));
        place
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    /// All that is under its folder `name`.
    pub fn files(&self, name: &str) -> Vec<PathBuf> {
        fn under(folder: &Path) -> Vec<PathBuf> {
            let entries = fs::read_dir(folder).into_iter().flatten().map(|it| it.unwrap().path());
            let mut all = Vec::from_iter(entries.flat_map(|it| [under(&it), vec![it]].concat()));
            all.sort();
            all
        }
        under(&self.path(name))
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_wavelens"));
        command.args(arguments).current_dir(self.path("work")).env("TMPDIR", self.path("tmp"));
        command
    }

    pub fn serve(&self, arguments: &[&str]) -> Client {
        let mut command = self.command(&[&["mcp"], arguments].concat());
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let lines = BufReader::new(child.stdout.take().unwrap()).lines();
        let mut client = Client { child, lines, last_id: 0, greeting: Value::Null };
        let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {},
            "clientInfo": {"name": "test", "version": "1"}});
        client.greeting = client.request("initialize", hello)["result"].take();
        client.notify("notifications/initialized", json!({}));
        client
    }
}

pub struct Client {
    child: Child,
    lines: Lines<BufReader<ChildStdout>>,
    last_id: u64,
    pub greeting: Value,
}

impl Client {
    pub fn send_line(&mut self, line: &str) {
        writeln!(self.child.stdin.as_mut().unwrap(), "{line}").unwrap();
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.send_line(&json!({"jsonrpc": "2.0", "method": method, "params": params}).to_string());
    }

    /// Sends a request, and gives its id without waiting.
    pub fn start(&mut self, method: &str, params: Value) -> u64 {
        self.last_id += 1;
        let request =
            json!({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params});
        self.send_line(&request.to_string());
        self.last_id
    }

    pub fn receive(&mut self) -> Value {
        let message: Value = serde_json::from_str(&self.lines.next().unwrap().unwrap()).unwrap();
        assert_eq!(message["jsonrpc"], "2.0");
        message
    }

    pub fn request(&mut self, method: &str, params: Value) -> Value {
        let id = self.start(method, params);
        std::iter::repeat_with(|| self.receive()).find(|message| message["id"] == id).unwrap()
    }

    /// `call` is written as answers suggest it: the tool, and then its arguments.
    #[track_caller]
    fn outcome(&mut self, call: &str, is_error: bool) -> String {
        let (name, arguments) = call.split_once(' ').unwrap();
        let arguments: Value = serde_json::from_str(arguments).unwrap();
        let reply = self.request("tools/call", json!({"name": name, "arguments": arguments}));
        assert_eq!(reply["result"]["isError"], is_error, "{call}: {reply}");
        reply["result"]["content"][0]["text"].as_str().unwrap().to_owned()
    }

    #[track_caller]
    pub fn answer(&mut self, call: &str) -> String {
        self.outcome(call, false)
    }

    #[track_caller]
    pub fn error(&mut self, call: &str) -> String {
        self.outcome(call, true)
    }
}

impl Drop for Client {
    /// The end of its input must end the server.
    fn drop(&mut self) {
        drop(self.child.stdin.take());
        self.lines.by_ref().for_each(drop);
        assert!(self.child.wait().unwrap().success() || std::thread::panicking());
    }
}

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "no {part:?} in:\n{text}");
}
