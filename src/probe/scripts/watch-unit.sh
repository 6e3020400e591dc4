#!/bin/sh
# watch-unit.sh PATH SECONDS: a line once it listens, and one for each change to the unit with this path on the bus.
# It could be silent for ever, so it ends by itself should the connection die unnoticed.
exec timeout --foreground "$2" dbus-monitor --system --profile "type='signal',sender='org.freedesktop.systemd1',path='$1'"
