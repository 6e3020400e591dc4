//! What is run on a host, and what comes of it.

use std::borrow::Cow;
use std::time::Duration;

/// A POSIX shell script with its arguments and input. None of them appears in a process's arguments.
#[derive(Clone)]
pub struct Script {
    pub(super) effect: Effect,
    pub(super) text: Cow<'static, str>,
    pub(super) args: Vec<String>,
    pub(super) stdin: Vec<u8>,
    pub(super) timeout: Duration,
    pub(super) output_limit: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Effect {
    Repeatable,
    Changing,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Output {
    /// As the shell's `$?` has it.
    pub status: i32,
    pub stdout: String,
    /// The last 64 KiB.
    pub stderr: String,
}

impl Script {
    /// Changes nothing, and so is [`Self::repeatable`].
    pub fn reading(text: impl Into<Cow<'static, str>>) -> Self {
        Self::repeatable(text)
    }

    /// May be sent again, and is killed once nobody waits for it. It must wait for all that it starts.
    pub fn repeatable(text: impl Into<Cow<'static, str>>) -> Self {
        Self::new(Effect::Repeatable, text.into())
    }

    /// Is sent at most once, and runs to its end or its timeout even when the connection goes.
    pub fn changing(text: impl Into<Cow<'static, str>>) -> Self {
        Self::new(Effect::Changing, text.into())
    }

    fn new(effect: Effect, text: Cow<'static, str>) -> Self {
        let timeout = Duration::from_secs(30);
        Self { effect, text, args: Vec::new(), stdin: Vec::new(), timeout, output_limit: 16 << 20 }
    }

    /// Adds the next of `$1`, `$2` and so on.
    pub fn arg(mut self, arg: impl ToString) -> Self {
        self.args.push(arg.to_string());
        self
    }

    pub fn args(self, args: impl IntoIterator<Item = impl ToString>) -> Self {
        args.into_iter().fold(self, Self::arg)
    }

    pub fn stdin(mut self, bytes: impl Into<Vec<u8>>) -> Self {
        self.stdin = bytes.into();
        self
    }

    /// How long it may run, as a stream too: 30 s unless set. Connecting has a timeout of its own.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.timeout = timeout;
        self
    }

    /// How many bytes it may print, or as a stream on one line: 16 MiB unless set.
    pub fn output_limit(mut self, bytes: usize) -> Self {
        self.output_limit = bytes;
        self
    }
}

impl Output {
    pub fn success(&self) -> bool {
        self.status == 0
    }
}
