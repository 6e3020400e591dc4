# Follows job.sh in the long-lived shell. A repeatable script runs in the background and starts no program but its own,
# so it is cheap, and the shell stays free for an `end_rest` or the end of its input.
# shellcheck shell=sh disable=SC2154

begin() {
    wait
    run "$@" 5>&1 >&3 | { report; echo "${mark}end 0"; } &
} 3>&1

is_busy() { read -r _ _ state _ <"/proc/${!:-none}/stat" && [ "$state" != Z ]; }

# Looking at every process is dear, and is spared where a signal to our group ends the job.
leave() {
    is_busy || return 0
    trap '' TERM
    kill -TERM "-$$"
    for _ in 1 2 3 4 5; do
        sleep 0.1
        is_busy || return 0
    done
    end_rest
}

trap leave EXIT
