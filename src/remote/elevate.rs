//! Takes a fresh channel past the login shell's banner and sudo's prompt, to a plain `sh`.

use std::sync::LazyLock;
use std::time::Duration;

use regex::bytes::Regex;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::time::timeout;

use super::error::{Error, Kind};
use super::login::{Elevation, LOOKUP_ALLOWANCE, Method};
use super::transport::Channel;

/// All that the login shell sees. It means the same to sh, csh and fish.
pub const LAUNCHER: &str = r#"exec 2>&1; read -r line; echo bringup-login; eval "$line""#;

/// Has no `$`, which `sudo -i` would let a login shell expand. Root owns `/`, and asking that starts no process.
/// In a session of its own, the shell can tell what it has started from all else.
/// `cat` turns a terminal's hang-up into an end of input: on a read error, bash 5.2 exits without cleaning up.
const SHELL: &str = "test -t 0 && stty raw -echo -iexten; \
    command -v setsid >/dev/null || echo bringup-shell=none; \
    test -O / && echo bringup-shell=root || echo bringup-shell=user; exec 2>/dev/null; \
    if test -t 0; then cat | setsid /bin/sh +i -s; else setsid /bin/sh +i -s; fi; exit";

const SUDO_PROMPT: &str = "bringup-password:";
const CHATTER_LIMIT: usize = 1 << 20;

static LOGGED_IN: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"bringup-login\r?\n").expect("valid"));
static READY_OR_PROMPT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"bringup-shell=(root|user|none)\r?\n|bringup-password:|Password: ?$").expect("valid")
});

pub enum Failure {
    /// The server allows no more sessions on this connection.
    Full,
    NeedsTerminal(Error),
    Other(Error),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Other(error)
    }
}

/// Returns whether the shell runs as root.
pub async fn start_shell(
    channel: &mut Channel,
    elevation: Option<&Elevation>,
    patience: Duration,
) -> Result<bool, Failure> {
    let mut dialogue = Dialogue { channel, heard: Vec::new() };
    match timeout(patience, dialogue.log_in(elevation)).await {
        Ok(result) => result?,
        Err(_) => return Err(Error::silent("no shell started", patience).quoting(&dialogue.heard()).into()),
    }
    let (what, patience) = match elevation {
        Some(elevation) => (format!("{} started no shell", elevation.name()), patience * LOOKUP_ALLOWANCE),
        None => ("no shell started".to_owned(), patience),
    };
    let result = timeout(patience, dialogue.elevate(elevation)).await;
    result.unwrap_or_else(|_| Err(Error::silent(&what, patience).quoting(&dialogue.heard()).into()))
}

struct Dialogue<'a> {
    channel: &'a mut Channel,
    /// Since the last thing that was expected.
    heard: Vec<u8>,
}

impl Dialogue<'_> {
    async fn log_in(&mut self, elevation: Option<&Elevation>) -> Result<(), Failure> {
        self.say(&launch_line(elevation)?).await;
        match self.expect(&LOGGED_IN).await {
            Some(_) => Ok(()),
            None => Err(no_login_shell(&self.heard())),
        }
    }

    async fn elevate(&mut self, elevation: Option<&Elevation>) -> Result<bool, Failure> {
        let mut password = elevation.and_then(|elevation| elevation.password.as_ref());
        loop {
            match (self.expect(&READY_OR_PROMPT).await, elevation) {
                (Some(Some(shell)), _) if shell == b"none" => return Err(Error::no_setsid().into()),
                (Some(Some(shell)), _) => return Ok(shell == b"root"),
                (Some(None), Some(elevation)) => match password.take() {
                    Some(password) => self.say(password.expose()).await,
                    None => return Err(elevation.password_refused().into()),
                },
                (None, Some(elevation)) => return Err(elevation.refused(&self.heard())),
                (_, None) => return Err(Error::lost().quoting(&self.heard()).into()),
            }
        }
    }

    async fn say(&mut self, line: &str) {
        // A failure shows in the reading that follows, with the other side's last words.
        let _ = self.channel.write_all(format!("{line}\n").as_bytes()).await;
    }

    /// Reads up to a match and returns its first group, or `None` when none can come.
    async fn expect(&mut self, pattern: &Regex) -> Option<Option<Vec<u8>>> {
        loop {
            if let Some(found) = pattern.captures(&self.heard) {
                let group = found.get(1).map(|group| group.as_bytes().to_vec());
                self.heard.drain(..found.get_match().end());
                return Some(group);
            }
            if self.heard.len() > CHATTER_LIMIT || self.channel.read_buf(&mut self.heard).await.ok()? == 0 {
                return None;
            }
        }
    }

    fn heard(&self) -> String {
        String::from_utf8_lossy(&self.heard).into_owned()
    }
}

fn launch_line(elevation: Option<&Elevation>) -> Result<String, Error> {
    let Some(elevation) = elevation else { return Ok(SHELL.to_owned()) };
    let unquotable = |_| Error::new(Kind::Setting, "a become setting holds a NUL character");
    let through_login_shell = format!("exec /bin/sh -c '{SHELL}'");
    let mut words: Vec<&str> = elevation.program.iter().chain(&elevation.flags).map(String::as_str).collect();
    match elevation.method {
        Method::Sudo => {
            words.retain(|word| !matches!(*word, "-n" | "--non-interactive"));
            words.extend(if elevation.password.is_some() { &["-S", "-p", SUDO_PROMPT][..] } else { &["-n"] });
            words.extend(["-u", &elevation.user, "/bin/sh", "-c", SHELL]);
        }
        Method::Su => words.extend([&elevation.user, "-c", &through_login_shell]),
    }
    let user = shlex::try_quote(&elevation.user).map_err(unquotable)?;
    let command = shlex::try_join(words).map_err(unquotable)?;
    // Like Ansible, it does not become the user that it already is.
    Ok(format!(r#"export LC_ALL=C; [ "$(id -un)" = {user} ] || exec {command}; {SHELL}"#))
}

fn no_login_shell(said: &str) -> Failure {
    if said.contains("Session open refused by peer") {
        return Failure::Full;
    }
    let from_ssh = ["mux_client", "Control socket", "kex_exchange", "ssh_exchange", "onnection "];
    let error = if said.trim().is_empty() || from_ssh.iter().any(|text| said.contains(text)) {
        Error::lost()
    } else {
        Error::new(Kind::LoginRefused, "the login was accepted, but the account runs no commands").help(
            "Log in as another user with ansible_user, or mend this one's shell, password or forced command.",
        )
    };
    error.quoting(said).into()
}

impl Elevation {
    fn name(&self) -> &'static str {
        match self.method {
            Method::Sudo => "sudo",
            Method::Su => "su",
        }
    }

    fn password_refused(&self) -> Error {
        let what = if self.password.is_some() { "did not accept the password" } else { "needs a password" };
        Error::new(Kind::BecomeRefused, format!("{} {what} to become {}", self.name(), self.user))
            .help("Give the password with -K or ansible_become_password.")
    }

    fn refused(&self, said: &str) -> Failure {
        if said.trim().is_empty() {
            return Error::lost().into();
        }
        if said.contains("password is required") || said.contains("Authentication failure") {
            return self.password_refused().quoting(said).into();
        }
        let message = format!("cannot become {} with {}", self.user, self.name());
        let error = Error::new(Kind::BecomeRefused, message).quoting(said);
        let wants_terminal = ["must have a tty", "must be a tty", "must be run from a terminal"];
        if wants_terminal.iter().any(|text| said.contains(text)) {
            Failure::NeedsTerminal(error)
        } else {
            error.into()
        }
    }
}
