//! Connections that drop, hang or misbehave.

use std::process::{Child, Command};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};

use crate::site::{Expect, SPARE, Site, assert_says, finish};
use crate::support;

on_both_transports!(
    one_connection_and_few_shells_serve_a_whole_wait,
    a_wait_outlasts_an_sshd_that_was_away,
    a_host_that_accepts_and_then_hangs,
    authentication_may_outlast_the_timeout_but_not_hang,
    a_login_shell_that_hangs,
    a_stopped_sshd_does_not_hold_the_exit,
    a_partition_is_noticed_and_outlasted,
    nothing_is_left_after_a_deadline_or_a_signal,
    endless_output_ends_the_wait,
    a_restart_is_neither_repeated_nor_cut_short_by_a_lost_connection,
    a_server_that_allows_one_session,
);

/// Far above what these take, and far below the time for which a hang would last.
const PROMPTLY: Duration = Duration::from_secs(20);

/// The sshd processes that serve the site's user.
const SERVERS: &str = r#"$(pgrep -f "^sshd: $name")"#;

/// Starts a wait that lasts until `/sites/NAME/up` exists, and returns once it has looked a few times.
fn start_waiting(site: &Site, command: &mut Command) -> Child {
    site.hook(
        r#"echo look >>/sites/$name/looks
        [ -e /sites/$name/up ] || { /bin/systemctl "\$@" | sed s/=active/=activating/; exit; }"#,
    );
    let child = command.spawn().unwrap();
    site.eventually("[ $(cat /sites/$name/looks | wc -l) -ge 3 ]");
    child
}

fn one_connection_and_few_shells_serve_a_whole_wait(site: &Site) {
    site.sh("echo 'echo shell >>~/shells' >/home/$name/.bashrc");
    let child = start_waiting(site, &mut site.wait(""));
    site.eventually("[ $(wc -l </sites/$name/looks) -ge 16 ]");
    site.sh("touch /sites/$name/up");
    finish(child).exits(0);
    assert_eq!(site.logins(), 1);
    assert!((1..=8).contains(&site.sh("cat /home/$name/shells").lines().count()));
}

fn a_wait_outlasts_an_sshd_that_was_away(site: &Site) {
    let child = start_waiting(site, &mut site.wait(""));
    let firewall = "table ip $name { chain input { type filter hook input priority 0; \
                    tcp dport $port reject with tcp reset; }; }";
    site.sh(&format!(
        "nft \"{firewall}\"; kill {SERVERS}; systemctl restart $name-sshd; sleep 1
        touch /sites/$name/up; nft delete table ip $name"
    ));
    finish(child).exits(0);
    assert_eq!(site.logins(), 2);
}

fn a_host_that_accepts_and_then_hangs(site: &Site) {
    site.sh("systemctl kill --signal STOP $name-sshd");
    let started = Instant::now();
    let finding = site.wait("").args(["-T", "1"]).fails_with("host-unresponsive");
    assert_says(&finding, "did not answer as an SSH server within 1s");
    assert!(started.elapsed() < PROMPTLY);
    site.assert_clean();
}

fn authentication_may_outlast_the_timeout_but_not_hang(site: &Site) {
    site.sshd_config(
        "AuthorizedKeysFile none\nAuthorizedKeysCommandUser root\nAuthorizedKeysCommand /usr/local/bin/$name",
    );
    let look_up_keys = |first: &str| {
        site.sh(&format!(
            "printf '#!/bin/sh\\n{first}\\ncat ~%s/.ssh/authorized_keys' $name >/usr/local/bin/$name
            chmod +x /usr/local/bin/$name"
        ))
    };
    // sshd runs it twice.
    look_up_keys("sleep 2.5");
    site.wait("").args(["-T", "4"]).succeeds();
    look_up_keys("sleep 60");
    assert_says(
        &site.wait("").args(["-T", "2"]).fails_with("host-unresponsive"),
        "did not complete within 8s",
    );
}

fn a_login_shell_that_hangs(site: &Site) {
    site.sh("echo 'echo Accept the terms?; read answer; read again' >/home/$name/.bashrc");
    let finding = site.wait("").args(["-T", "4"]).fails_with("host-unresponsive");
    assert_says(&finding["evidence"], "Accept the terms?");
    site.assert_clean();
}

fn a_stopped_sshd_does_not_hold_the_exit(site: &Site) {
    let child = start_waiting(site, site.wait("").args(["--deadline", "8s"]));
    site.sh(&format!("kill -STOP {SERVERS}; touch /sites/$name/up"));
    let started = Instant::now();
    let ran = finish(child);
    assert!(started.elapsed() < PROMPTLY && [3, 4].contains(&ran.code), "{ran:#?}");
    site.sh(&format!("kill -CONT {SERVERS}"));
    site.assert_clean();
}

fn a_partition_is_noticed_and_outlasted(site: &Site) {
    site.ssh_config("ServerAliveInterval 1\nServerAliveCountMax 2");
    let child = start_waiting(site, site.wait("").args(["--deadline", "60s"]));
    // Only the present connection is cut, as when a firewall forgets it.
    site.sh(r#"client=$(ss -Htn state established sport = $port | awk '{ sub(/.*:/, "", $4); print $4 }')
        nft "table ip $name { chain input { type filter hook input priority 0; tcp sport $client tcp dport $port drop; }; }"
        sleep 0.5; touch /sites/$name/up"#);
    finish(child).exits(0);
    assert_eq!(site.logins(), 2);
}

fn nothing_is_left_after_a_deadline_or_a_signal(site: &Site) {
    site.sh("echo \"Defaults:$name requiretty\n$name ALL=(ALL) NOPASSWD: ALL\" >/etc/sudoers.d/$name");
    site.hook("trap '' TERM HUP; timeout 600 sleep 600.$port");
    let hung = r#"pgrep -f "sleep 600.$port\$" >/dev/null"#;
    for (flags, signal) in
        [(&["--deadline", "6s"][..], None), (&[], Some(Signal::INT)), (&["-b"], Some(Signal::KILL))]
    {
        let mut child = site.wait("").args(flags).spawn().unwrap();
        site.eventually(hung);
        if let Some(signal) = signal {
            kill_process(Pid::from_child(&child), signal).unwrap();
        }
        let ended = Instant::now();
        assert!(!child.wait().unwrap().success());
        site.eventually(&format!("! {hung}"));
        assert!(signal.is_none() || ended.elapsed() < Duration::from_secs(8), "it ran to its own timeout");
        site.assert_clean();
    }
}

fn endless_output_ends_the_wait(site: &Site) {
    site.hook("exec yes $(seq -s. 500)");
    let ran = support::run(site.wait("").args(["--deadline", "30s"])).exits(1);
    assert_says(&ran.json()["findings"], "printed more than");
    site.assert_clean();
}

fn a_restart_is_neither_repeated_nor_cut_short_by_a_lost_connection(site: &Site) {
    site.sh("echo \"$name ALL=(ALL) NOPASSWD: ALL\" >/etc/sudoers.d/$name");
    site.hook(
        r#"case " \$* " in *" restart "*)
            echo began >>/sites/$name/restarts; kill \$(pgrep -f "^sshd: $name"); sleep 1
            seq 100000 && echo ended >>/sites/$name/restarts
        esac"#,
    );
    let args = ["restart", "service", &site.name, "--settle", "0", "--deadline", "10s", "-b"];
    support::run(&mut site.bringup(&[], &args, &site.line("target")));
    site.eventually("grep -q ended /sites/$name/restarts");
    assert_eq!(site.sh("cat /sites/$name/restarts"), "began\nended");
}

fn a_server_that_allows_one_session(site: &Site) {
    site.sshd_config("MaxSessions 1");
    site.wait("").succeeds();
    site.sshd_config("MaxSessions 0");
    assert_says(&site.wait("").fails_with("login-refused"), "MaxSessions");
}

#[test]
fn a_wait_outlasts_a_reboot() {
    let mut site = Site::on(SPARE, "auto");
    site.sh(r#"printf '[Service]\nExecStart=sleep infinity\n[Install]\nWantedBy=multi-user.target\n' \
            >/etc/systemd/system/after-reboot.service
        systemctl --quiet enable after-reboot"#);
    let key = site.sh("cat /etc/ssh/ssh_host_ed25519_key.pub");
    site.write("known_hosts", &format!("{} {key}\n", SPARE.address));
    site.sh("ln -s $name /sites/after-reboot");
    site.hook(
        r#"echo look >>/sites/$name/looks
        /bin/systemctl "\$@" | sed s/=inactive/=activating/; exit"#,
    );
    let waits = ["builtin", "openssh"].map(|transport| {
        let args = ["wait", "service", "after-reboot", "--settle", "0", "--deadline", "90s"];
        site.transport = transport;
        site.bringup(&[], &args, &format!("{} ansible_port=22", site.line("target"))).spawn().unwrap()
    });
    site.eventually(r#"[ $(pgrep -cf "^sshd: $name@") = 2 ] && [ $(cat /sites/$name/looks | wc -l) -ge 8 ]"#);
    site.sh("systemctl reboot");
    for wait in waits {
        finish(wait).exits(0);
    }
}
