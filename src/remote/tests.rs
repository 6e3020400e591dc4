//! The session protocol, through the local transport.

use std::num::NonZeroUsize;
use std::path::Path;
use std::time::Duration;

use futures_util::future::join_all;
use tokio::time::{sleep, timeout};

use super::error::Kind;
use super::*;

fn local() -> Remote {
    Remote::new("here", Ok(Login::local()), &Connector::new(Preference::Auto, NonZeroUsize::MIN, |_| {}))
}

async fn eventually(what: &str, condition: impl Fn() -> bool) {
    let poll = async {
        while !condition() {
            sleep(Duration::from_millis(20)).await;
        }
    };
    timeout(Duration::from_secs(20), poll).await.unwrap_or_else(|_| panic!("never happened: {what}"));
}

fn is_gone(pid: &str) -> bool {
    std::fs::read_to_string(format!("/proc/{}/stat", pid.trim())).ok().is_none_or(|stat| stat.contains(") Z"))
}

fn read(path: &Path) -> String {
    std::fs::read_to_string(path).unwrap_or_default()
}

#[tokio::test]
async fn output_errors_and_status_come_back_exactly() {
    let remote = local();
    for (stdout, stderr) in [("", ""), ("a", "b"), ("a\n\n", "\nb\n"), ("é\r\n", "x\ny")] {
        let script = Script::reading(r#"printf %s "$1"; printf %s "$2" >&2; exit 3"#).args([stdout, stderr]);
        let expected = Output { status: 3, stdout: stdout.into(), stderr: stderr.into() };
        assert_eq!(remote.run(&script).await.unwrap(), expected);
    }
    assert_eq!(remote.is_root(), Some(rustix::process::geteuid().is_root()));
}

#[tokio::test]
async fn shell_characters_stay_text() {
    let args = ["", "a b", "$(echo x)", "`echo x`", "'\"\\", "a\nb", "*", "-n", "!^", "}; exit 9; {"];
    let output = local().run(&Script::reading(r#"printf '[%s]' "$@""#).args(args)).await.unwrap();
    assert_eq!(output.stdout, args.map(|arg| format!("[{arg}]")).concat());
}

#[tokio::test]
async fn stdin_carries_every_byte() {
    let bytes: Vec<u8> = b"-%s\\".iter().copied().chain(0..=255).cycle().take(100_000).collect();
    let script = Script::changing("od -An -v -tx1 | tr -d ' \\n'").stdin(bytes.clone());
    assert_eq!(local().run(&script).await.unwrap().stdout, hex::encode(bytes));
}

#[tokio::test]
async fn one_shell_serves_many_scripts_and_none_affects_the_next() {
    let remote = local();
    let probe = Script::reading(r#"echo "$$ $PWD $LC_ALL ${left-} ${text-}""#);
    let before = remote.run(&probe).await.unwrap();
    for text in ["cd /proc; export left=1", "if", "exec >&- 2>&-", "cat", "set -e; false; echo on"] {
        assert_eq!(remote.run(&Script::reading(text)).await.unwrap().stdout, "", "{text}");
    }
    assert_eq!(remote.run(&probe).await.unwrap(), before);
    assert!(before.stdout.ends_with(" C  \n"), "{before:?}");
}

#[tokio::test]
async fn nothing_of_a_script_is_in_any_arguments() {
    let script =
        Script::reading("ps -ww -o args -s $$ -p $PPID # needle-text").arg("needle-arg").stdin("needle-in");
    let seen = local().run(&script).await.unwrap().stdout;
    assert!(seen.contains("ps -ww") && seen.contains("/bin/sh +i -s"), "{seen}");
    assert!(["text", "arg", "in"].iter().all(|part| !seen.contains(&format!("needle-{part}"))));
}

#[tokio::test]
async fn a_timeout_ends_all_that_the_script_started() {
    let pids = tempfile::NamedTempFile::new().unwrap();
    let text = r#"timeout 60 sleep 60 & echo $! >"$1"; trap '' TERM; sleep 60 & echo $! >>"$1"; wait"#;
    for script in [Script::reading(text), Script::changing(text)] {
        let (remote, script) = (local(), script.arg(pids.path().display()).timeout(Duration::from_secs(1)));
        let error = remote.run(&script).await.unwrap_err();
        assert!(error.was_sent() && error.was_reached() && error.is_transient(), "{error:?}");
        assert_eq!(read(pids.path()).lines().count(), 2);
        eventually("the children end", || read(pids.path()).lines().all(is_gone)).await;
        assert_eq!(remote.run(&Script::reading("echo next")).await.unwrap().stdout, "next\n");
    }
}

#[tokio::test]
async fn stopping_a_reading_script_spares_a_daemon_that_a_changing_one_left() {
    let remote = local();
    let daemon = remote.run(&Script::changing("sleep 20 >/dev/null 2>&1 & echo $!")).await.unwrap().stdout;
    remote.run(&Script::reading("sleep 60").timeout(Duration::from_millis(100))).await.unwrap_err();
    assert!(!is_gone(&daemon));
    assert!(remote.run(&Script::changing(r#"kill "$1""#).arg(daemon.trim())).await.unwrap().success());
}

#[tokio::test]
async fn dropping_a_stream_stops_its_script() {
    let remote = local();
    let mut lines = remote.stream(&Script::reading("sleep 60 & echo $!; wait")).await.unwrap();
    let pid = lines.next().await.unwrap().unwrap();
    assert!(timeout(Duration::from_millis(50), lines.next()).await.is_err());
    assert!(!is_gone(&pid));
    drop(lines);
    eventually("sleep ends", || is_gone(&pid)).await;
    assert!(remote.run(&Script::reading("true")).await.unwrap().success());
}

#[tokio::test]
async fn a_changing_script_outlives_its_caller() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let script = Script::changing(r#"set -e; echo $$; sleep 0.3; seq 100000; echo finished >"$1""#);
    let script = script.arg(file.path().display()).timeout(Duration::from_secs(60));
    let mut lines = local().stream(&script).await.unwrap();
    let shell = lines.next().await.unwrap().unwrap();
    drop(lines);
    eventually("the script finishes", || read(file.path()) == "finished\n").await;
    eventually("its shell ends with it", || is_gone(&shell)).await;
}

#[tokio::test]
async fn only_a_reading_script_is_sent_again() {
    let killing = |shell| format!(r#"echo ran >>"$1"; kill -KILL {shell}"#);
    for (script, runs) in [(Script::reading(killing("0")), 2), (Script::changing(killing("$PPID")), 1)] {
        let file = tempfile::NamedTempFile::new().unwrap();
        let error = local().run(&script.arg(file.path().display())).await.unwrap_err();
        assert!(error.was_sent() && error.is_transient());
        assert_eq!(read(file.path()).lines().count(), runs);
    }
}

#[tokio::test]
async fn a_changing_script_is_not_sent_to_a_dead_shell() {
    let remote = local();
    let shell = remote.run(&Script::reading("echo $$")).await.unwrap().stdout;
    local().run(&Script::changing(r#"kill "$1""#).arg(shell.trim())).await.unwrap();
    eventually("the shell ends", || is_gone(&shell)).await;
    assert_eq!(remote.run(&Script::changing("echo once")).await.unwrap().stdout, "once\n");
}

#[tokio::test]
async fn endless_output_is_cut_off() {
    let remote = local();
    for text in ["yes", "cat /dev/zero"] {
        let error = remote.run(&Script::reading(text).output_limit(200_000)).await.unwrap_err();
        assert_eq!(error.kind, Kind::Unfit, "{text}");
    }
    let output = remote.run(&Script::reading("seq 200000 >&2")).await.unwrap();
    assert!(output.success() && output.stderr.len() <= 65536 && output.stderr.ends_with("\n200000\n"));
}

#[tokio::test]
async fn a_stream_gives_lines_and_then_its_status() {
    let mut lines = local().stream(&Script::reading(r"printf 'a\n\nb'; echo why >&2; exit 7")).await.unwrap();
    for expected in [Some("a"), Some(""), Some("b"), None, None] {
        assert_eq!(lines.next().await.unwrap().as_deref(), expected);
    }
    assert_eq!(
        lines.collect().await.unwrap(),
        Output { status: 7, stdout: "".into(), stderr: "why\n".into() }
    );
}

#[tokio::test]
async fn many_callers_queue_for_few_shells() {
    let (remote, script) = (local(), Script::reading("sleep 0.05; echo $$"));
    let outputs = join_all((0..40).map(|_| remote.run(&script))).await;
    let shells: std::collections::HashSet<_> =
        outputs.into_iter().map(|output| output.unwrap().stdout).collect();
    assert!((2..=8).contains(&shells.len()), "{shells:?}");
}

#[tokio::test]
async fn a_nul_is_refused_before_anything_is_sent() {
    let error = local().run(&Script::changing("true").arg("a\0b")).await.unwrap_err();
    assert!(!error.was_sent() && !error.is_transient());
}
