//! `bringup explain` on logs in the shapes in which people have them.

use std::fs;
use std::io::Write;

use flate2::write::GzEncoder;
use serde_json::{Value, json};

use crate::support::{Ran, bringup, run};

const BEFORE: &str =
    "May  1 10:00:00 n1 kubelet[7]: W0501 10:00:00.1 7 cni.go:1] No networks found in /etc/cni/net.d";
const FATAL: &str =
    "May  1 10:00:01 n1 kubelet[7]: F0501 10:00:01.1 7 server.go:1] unknown flag: --allow-privileged";
const AFTER: &str =
    "May  1 10:00:02 n1 systemd[1]: kubelet.service: main process exited, code=exited, status=255";

/// Runs `explain` with these arguments among these files.
fn explain(files: &[(&str, &[u8])], args: &[&str]) -> Ran {
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes) in files {
        fs::write(folder.path().join(name), bytes).unwrap();
    }
    run(bringup().current_dir(&folder).args(["explain", "--format=json"]).args(args))
}

fn document(log: impl AsRef<[u8]>) -> Value {
    explain(&[("log", log.as_ref())], &["log"]).exits(0).json()
}

fn gzip(text: &str) -> Vec<u8> {
    let mut packer = GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packer.write_all(text.as_bytes()).unwrap();
    packer.finish().unwrap()
}

#[test]
fn the_fatal_line_is_quoted_however_the_log_is_stored() {
    let log = [BEFORE, FATAL, AFTER].join("\n");
    let utf16 = format!("\u{feff}{log}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let forms: [(&str, Vec<u8>, u64); 8] = [
        ("plain", log.clone().into(), 2),
        ("CRLF", log.replace('\n', "\r\n").into(), 2),
        ("CR", log.replace('\n', "\r").into(), 2),
        ("coloured", log.replace("unknown", "\x1b[1;31munknown\x1b[0m").into(), 2),
        ("not UTF-8", [b"\xe9\xff\0\n", log.as_bytes()].concat(), 3),
        ("UTF-16", utf16, 2),
        ("gzip", gzip(&log), 2),
        ("one long line", [&format!("{BEFORE} ").repeat(2700), FATAL, " ", AFTER].concat().into(), 1),
    ];
    for (form, bytes, line) in forms {
        let finding = &document(bytes)["findings"][0];
        assert_eq!((&finding["id"], &finding["host"]), (&json!("config-invalid"), &json!("n1")), "{form}");
        assert_eq!(finding["evidence"], json!([{"source": "log", "line": line, "text": FATAL}]), "{form}");
    }
}

#[test]
fn a_journal_in_json_gives_hosts_programs_and_times() {
    let record = |seconds: u64, program: &str, message: &str| {
        let time = (seconds * 1_000_000).to_string();
        json!({"__REALTIME_TIMESTAMP": time, "_HOSTNAME": "n1", "SYSLOG_IDENTIFIER": program, "MESSAGE": message})
    };
    let failure = record(60, "kubelet", "failed to run Kubelet: running with swap on is not supported");
    let findings = |seconds, program| {
        let recovery = record(seconds, program, "Successfully registered node n1");
        document(format!("{failure}\n{recovery}\n"))["findings"].take()
    };
    let finding = &findings(120, "other")[0];
    assert_eq!((&finding["id"], &finding["host"]), (&json!("swap-enabled"), &json!("n1")));
    assert_eq!(
        finding["evidence"][0]["text"],
        "Jan 01 00:01:00 n1 kubelet: failed to run Kubelet: running with swap on is not supported"
    );
    assert_ne!(findings(120, "kubelet")[0]["id"], "swap-enabled");
    assert_eq!(findings(3 * 86_400, "kubelet")[0]["id"], "swap-enabled");
}

#[test]
fn a_playbook_log_gives_the_task_the_hosts_and_the_cause() {
    let result = json!({"msg": "Node start failed.", "stdout": ([BEFORE, FATAL].join("\n"))})
        .to_string()
        .replace("\":\"", "\": \"");
    let document = document(format!(
        "TASK [probe] ***\nfatal: [n3]: FAILED! => {{}}\n...ignoring\n\n\
         RUNNING HANDLER [node : restart node] ***\nok: [n2]\nfatal: [n1]: FAILED! => {result}\n"
    ));
    assert_eq!(
        document["summary"],
        "The task \"node : restart node\" failed on n1. The cause is config-invalid."
    );
    assert_eq!(document["steps"].as_array().unwrap().len(), 1);
    assert_eq!(document["steps"][0]["detail"], "Node start failed.");
}

#[test]
fn with_an_inventory_and_a_hosts_file_it_points_at_the_line_to_change() {
    let files: [(&str, &[u8]); 3] = [
        ("log", b"May  1 10:00:00 m1 origin-node: Get https://m1.a.test:8443/: dial tcp 203.0.113.9:8443: i/o timeout"),
        ("inventory", b"[masters]\nm1.a.test openshift_ip=10.0.0.9\n"),
        ("hosts", b"127.0.0.1 localhost\n203.0.113.9 m1.a.test\n"),
    ];
    let document = explain(&files, &["log", "-i", "inventory", "--hosts-file", "hosts"]).exits(0).json();
    let finding = &document["findings"][0];
    assert_eq!((&finding["id"], &finding["host"]), (&json!("name-resolves-elsewhere"), &json!("m1.a.test")));
    assert_eq!(finding["location"], json!({"file": "hosts", "line": 2, "column": 1}));
    assert!(finding["help"].as_str().unwrap().starts_with("Map m1.a.test to 10.0.0.9"));
}

#[test]
fn a_silent_curl_is_explained_by_its_exit_code() {
    let document = document(
        "TASK [Wait for API] ***\nfatal: [m1]: FAILED! => changed=false\n  cmd:\n  - curl\n  - https://api.test:8443/healthz\n  rc: 6\n",
    );
    assert_eq!(
        document["findings"][0]["message"],
        "curl of api.test:8443 exits with 6: the name has no address"
    );
}

#[test]
fn a_failure_summary_alone_gives_the_task_and_the_hosts() {
    let document = document("  1. Hosts:    n1, n2\n     Play:     Nodes\n     Task:     restart node\n");
    assert!(document["summary"].as_str().unwrap().starts_with("The task \"restart node\" failed on n1, n2."));
}

#[test]
fn facts_are_joined_across_files() {
    let files: [(&str, &[u8]); 2] = [
        ("nodes", b"NAME STATUS AGE VERSION\nn1   NotReady   2m   v1.9.1\n"),
        ("log", b"Could not find an allocated subnet for node: n1.a.test, Waiting..."),
    ];
    assert_eq!(explain(&files, &["log", "nodes"]).ids(), ["node-name-mismatch"]);
}

#[test]
fn a_rancher_node_copied_from_the_browser_is_read() {
    let copied = "\"nodePlan\": {\n\"args\": [ 2 items\n\"image\": \"https:/reg.test/rancher/rancher-agent:v2\",\n\
                  \"requestedHostname\": \"cp-1\",\n\"transitioningMessage\": \"waiting to register with Kubernetes\",";
    let finding = &document(copied)["findings"][0];
    assert_eq!((&finding["id"], &finding["host"]), (&json!("image-reference-invalid"), &json!("cp-1")));
    assert!(finding["help"].as_str().unwrap().contains("repair-plan"));
}

#[test]
fn a_rancher_node_on_one_line_is_read() {
    let node = json!({"message": "waiting to register with Kubernetes", "nodePlan": {"image": "reg.test//rancher/rancher-agent:v2"}});
    assert_eq!(document(node.to_string())["findings"][0]["id"], "image-reference-invalid");
}

#[test]
fn a_log_without_a_cause_says_where_to_look() {
    let document = document("");
    assert_eq!(document["findings"], json!([]));
    assert!(document["summary"].as_str().unwrap().contains("bringup diagnose"));
}

#[test]
fn a_truncated_archive_is_read_as_far_as_it_goes() {
    let packed = gzip(&format!("{FATAL}\n{AFTER}\n"));
    let ran = explain(&[("log.gz", &packed[..packed.len() - 6])], &["log.gz"]).exits(0);
    assert_eq!(ran.ids(), ["config-invalid", "input-unreadable"]);
}

#[test]
fn what_cannot_be_read_is_refused() {
    for path in ["absent.log", "."] {
        assert_eq!(explain(&[], &[path]).exits(2).ids(), ["input-unreadable"]);
    }
}

#[test]
fn a_bundle_amid_other_text_is_not_taken_for_an_empty_log() {
    let finding = &document("Here it is:\n```\n{\n  \"bringup_bundle\": 1\n}\n```\n")["findings"][0];
    assert!(finding["message"].to_string().contains("log seems to hold a bundle"), "{finding}");
}
