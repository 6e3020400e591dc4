# What repeatable and changing jobs share. The shell that has it leads a process session of its own.
# A job prints: STDOUT ${mark}stderr, STDERR ${mark}status N. A script that was stopped has no status.
# shellcheck shell=sh disable=SC2154 # The request sets mark, text and input.

# Sends a signal to the rest of this process session, and fails when there is none.
# A process group would not do: `timeout` starts its own.
signal_rest() {
    none=1
    # After its name, a process's line has its state, parent, group and session.
    # shellcheck disable=SC2013 # The paths have no blanks.
    for stat in $(grep -lsE "[)] [^Z] [0-9]+ [0-9]+ $$ [^)]*\$" /proc/[0-9]*/stat); do
        pid=${stat#/proc/} pid=${pid%/stat}
        [ "$pid" = $$ ] || ! kill "-$1" "$pid" || none=0
    done
    return $none
}

end_rest() {
    signal_rest TERM
    for _ in 1 2 3 4 5; do
        signal_rest 0 || return 0
        sleep 0.1
    done
    signal_rest KILL
}

# Errors go to descriptor 5.
run() {
    script="unset -f run report signal_rest end_rest begin is_busy leave; unset mark seconds text input timer job pid stat none state script; $text"
    # shellcheck disable=SC2059 # A format can hold NUL, which a variable cannot.
    if [ -n "$input" ]; then printf "$input" | (eval "$script"); else (eval "$script") </dev/null; fi 2>&5 3>&- 5>&-
    echo "${mark}status $?" >&5
}

# Holds the errors back until all who could write one have ended. Most scripts have only their status to say.
report() {
    trap '' TERM
    IFS= read -r said
    case $said in
    *"$mark"*) while read -r _; do :; done ;;
    *) said=$({ printf '%s\n' "$said" && cat; } | tail -c 65536) ;;
    esac
    printf '%s\n' "${mark}stderr" "$said"
}
