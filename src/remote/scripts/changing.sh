# Follows job.sh in a shell of its own, which the long-lived shell's signals do not reach.
# shellcheck shell=sh disable=SC2154 # The request also sets seconds and "$@".

sleep "$seconds" >/dev/null &
timer=$!

exec 3>&1
# When the connection has gone, the second cat spares the script a SIGPIPE, and the subshell spares the `kill`.
{ run "$@" | { trap '' TERM; cat || cat >/dev/null; } >&3; } 5>&1 | { (report); kill -KILL $timer; } &

# A script that ends in time may leave a daemon.
wait $timer
[ $? = 137 ] || end_rest
exit 0
