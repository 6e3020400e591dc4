#!/bin/sh
# watch-unit.sh PATH: a line once it listens, and one for each change to the unit with this path on the bus.
exec dbus-monitor --system --profile "type='signal',sender='org.freedesktop.systemd1',path='$1'"
