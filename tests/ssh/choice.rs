//! Which transport is used, and that no setting is ignored.

use std::process::Command;

use crate::site::{Expect, Site, assert_says};
use crate::support;

#[test]
fn stock_settings_leave_it_to_the_built_in_transport() {
    let site = Site::new("auto");
    site.ssh_config(&format!(
        "Include /etc/ssh/ssh_config\nHost nickname\nHostName {}\nPort {}\nUser {}\nIdentityFile key\n\
         SendEnv LANG\nGSSAPIAuthentication yes",
        site.host.address, site.port, site.name
    ));
    let stock = ["-v", "--ssh-common-args", "-C -o ControlMaster=auto -o ControlPersist=60s"];
    let stderr = site.wait_on("nickname").args(stock).succeeds().stderr;
    assert!(stderr.contains("nickname: built-in SSH"), "{stderr}");
}

#[test]
fn any_other_option_takes_effect_through_openssh() {
    let mut site = Site::new("auto");
    site.ssh_config("SetEnv LC_ONE=\"a b\" LC_TWO=c");
    site.hook(r"echo \$LC_ONE,\$LC_TWO >/sites/$name/seen");
    let stderr = site.wait("").arg("-v").succeeds().stderr;
    assert!(stderr.contains("OpenSSH, because") && stderr.contains("setenv"), "{stderr}");
    assert_eq!(site.sh("cat /sites/$name/seen"), "a b,c");

    site.transport = "builtin";
    assert_says(&site.wait("").fails_with("connection-setting"), "setenv");
}

#[test]
fn an_option_that_ssh_rejects_is_pointed_at() {
    let finding =
        Site::new("auto").wait("ansible_ssh_common_args=-oProxyJmup=x").fails_with("connection-setting");
    assert_says(&finding["message"], "proxyjmup");
    assert_eq!(finding["location"]["line"], 1);
}

#[test]
fn the_fastest_key_exchange_is_used_unless_one_was_chosen() {
    for transport in ["builtin", "openssh"] {
        let site = Site::new(transport);
        site.sshd_config("LogLevel DEBUG");
        site.wait("").succeeds();
        site.ssh_config("KexAlgorithms curve25519-sha256,ecdh-sha2-nistp256");
        site.wait("").succeeds();
        let used = site.sh("grep -o 'kex: algorithm: [^ ]*' /sites/$name/log");
        assert_eq!(used, "kex: algorithm: ecdh-sha2-nistp256\nkex: algorithm: curve25519-sha256");
    }
}

#[test]
fn a_host_that_libssh2_cannot_talk_to_gets_openssh() {
    let site = Site::new("auto");
    site.sshd_config("MACs umac-128@openssh.com\nCiphers aes128-ctr");
    assert!(site.wait("").arg("-v").succeeds().stderr.contains("OpenSSH, because"));
}

#[test]
fn a_user_certificate_works() {
    let site = Site::new("auto");
    let authority = site.keygen("authority", &["-t", "ed25519", "-N", ""]);
    let sign = ["-s", "authority", "-I", "test", "-n", &site.name, "key.pub"];
    support::run(Command::new("ssh-keygen").args(sign).current_dir(site.path(""))).exits(0);
    site.sh(&format!("echo 'cert-authority {authority}' >/home/$name/.ssh/authorized_keys"));
    site.wait("").succeeds();
}

#[test]
fn it_works_without_an_ssh_program() {
    let site = Site::new("auto");
    let without_ssh = |common_args: &str| {
        let args = ["wait", "service", &site.name, "--settle", "0", "--ssh-common-args", common_args];
        let mut command = site.bringup(&["env", "PATH=/nowhere"], &args, &site.line("target"));
        command.env_remove("ANSIBLE_SSH_ARGS");
        command
    };
    without_ssh("-C -o UserKnownHostsFile=known_hosts").succeeds();
    without_ssh("").fails_with("host-key-unknown");
    for bastion in ["-J bastion", "-o ProxyJump=bastion"] {
        assert_says(&without_ssh(bastion).fails_with("connection-setting"), "Install the OpenSSH client");
    }
}

#[test]
fn a_local_connection_runs_on_this_machine() {
    use std::os::unix::fs::PermissionsExt;
    let site = Site::new("auto");
    site.write(
        "systemctl",
        "#!/bin/sh\necho LoadState=not-found\necho ActiveState=inactive\n: >\"$0.ran\"\n",
    );
    std::fs::set_permissions(site.path("systemctl"), std::fs::Permissions::from_mode(0o755)).unwrap();
    let path = format!("{}:{}", site.path("").display(), std::env::var("PATH").unwrap());
    let args = ["wait", "service", &site.name, "--deadline", "5s"];
    let inventory = format!("{} ansible_connection=local", site.line("here"));
    support::run(&mut site.bringup(&["env", &format!("PATH={path}")], &args, &inventory));
    assert!(site.path("systemctl.ran").exists());
    assert_eq!(site.logins(), 0);
}
