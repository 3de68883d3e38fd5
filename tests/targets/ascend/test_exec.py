"""The runner protocol, against programs that keep it and programs that do not."""

import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from toolchain_support import REPOSITORY, SPEC, has_ended, run_smoke, started, wait_until

from regulp.spec import InputError
from regulp.targets import SetupError, TargetError, UnsupportedError
from regulp.targets.registry import create_target

# `hello` and `run` are shell functions, called with the path of the request's files less its suffix.
PROGRAM = """
hello() { echo "ok model 1" > "$1.done"; }
zeros() { head -c "$2" /dev/zero > "$1.out"; }
cases() { sed -n 's/^cases //p' "$1.request"; }
%s
echo $$ >> starts
n=0
while true; do
    until [ -e "$1/$n.request" ]; do sleep 0.01; done
    read -r _ action < "$1/$n.request"
    [ "$action" = stop ] && touch stopped && exit 3
    "$action" "$1/$n"
    n=$((n + 1))
done
"""
ANSWERS = 'run() { zeros "$1" "$(cases "$1")"; echo ok > "$1.done"; }'
HANGS = "trap '' TERM; sleep 600 & echo \"$$ $! ${1%/*}\" > draft; mv draft stuck; echo deadlock; wait"


def command(functions):
    Path("model.sh").write_text(PROGRAM % functions)
    return "sh model.sh {dir}"


def on_abs(action):
    """A program that does `action` for Abs, and answers anything else."""
    choice = f'run() {{ if grep -q Abs "$1.request"; then {action}; else answer "$1"; fi; }}'
    return command(f"{ANSWERS.replace('run', 'answer')}\n{choice}")


def starts():
    return len(Path("starts").read_text().split())


def assert_nothing_is_left():
    *pids, folder = Path("stuck").read_text().split()
    wait_until(lambda: all(map(has_ended, pids)) and not Path(folder).exists())


def test_requests_and_data_are_as_the_page_says():
    page = (REPOSITORY / "docs/runner-protocol.md").read_text(encoding="utf-8")
    claim = SPEC.claim("Reduce.half.max.masked")
    lanes, mask = np.arange(256, dtype=np.uint16).reshape(2, 128), np.eye(2, 128, dtype=np.uint8)
    copies = (
        'run() { cp "$1.request" request; cp "$1.in" in; printf abcdefgh > "$1.out"; echo ok > "$1.done"; }'
    )
    with started("exec", command=command(copies)) as target:
        values, indices = target.run(claim, [lanes, mask])
    assert Path("request").read_text() == re.search(r"```text\n(.*?)```", page, re.DOTALL)[1]
    assert Path("in").read_bytes() == b"".join(
        lanes[i].astype("<u2").tobytes() + mask[i].tobytes() for i in (0, 1)
    )
    assert (values.tolist(), indices.tolist()) == ([0x6261, 0x6665], [0x6463, 0x6867])
    assert Path("stopped").exists()


@pytest.mark.parametrize("reply", [r"OK\r\n", r"\357\273\277ok\n", r"  ok\tall done\nmore\n", r"\nok\n"])
def test_a_reply_is_read_as_programs_write_it(reply):
    slowly = f'zeros "$1" "$(cases "$1")"; : > "$1.done"; sleep 0.1; printf "{reply}" >> "$1.done"'
    with started("exec", command=on_abs(slowly)) as target:
        assert not run_smoke(target, "Abs.int8.hw")[0].any()


def test_unsupported_gives_its_reason_and_keeps_the_program():
    with started("exec", command=on_abs('echo "Unsupported: no <Abs> yet" > "$1.done"')) as target:
        with pytest.raises(UnsupportedError, match=r"^no <Abs> yet$"):
            run_smoke(target, "Abs.int8.hw")
        run_smoke(target, "Neg.int8.hw")
    assert starts() == 1


@pytest.mark.parametrize(
    ("action", "message"),
    [
        ("echo bad lane >&2; exit 0", "exited with status 0.*bad lane"),
        ('echo X state > "${1%/*}/bench.log"; kill -9 $$', "died: Killed.*bench.log.*X state"),
        ('echo "error no licence" > "$1.done"', "no licence"),
        ('echo fine > "$1.done"', "answered 'fine'"),
        ('printf ok > "$1.done"; exit', "lacks its line end"),
        ('printf ok > "$1.done"', "lacks its line end"),
        ('echo ok > "$1.done"', "wrote 0 bytes"),
        ('zeros "$1" 7; echo ok > "$1.done"', "wrote 7 bytes"),
        ('zeros "$1" 99999; echo ok > "$1.done"', "wrote 99999 bytes"),
    ],
)
def test_a_bad_answer_costs_one_claim(action, message):
    with started("exec", command=on_abs(action)) as target:
        run_smoke(target, "Neg.int8.hw")
        with pytest.raises(TargetError, match=f"(?s){message}"):
            run_smoke(target, "Abs.int8.hw")
        assert not run_smoke(target, "Neg.int8.hw")[0].any()
    assert starts() == 2


def test_a_hang_ends_the_whole_group_even_if_it_ignores_sigterm():
    with started("exec", command=on_abs(HANGS), timeout="2") as target:
        with pytest.raises(TargetError, match=r"(?s)no answer in 2 s.*deadlock"):
            run_smoke(target, "Abs.int8.hw")
        assert_nothing_is_left()
        run_smoke(target, "Neg.int8.hw")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_nothing_outlives_regulp(number, tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    arguments = [
        "run",
        "Abs.int8.hw",
        "--profile=smoke",
        "--target=exec",
        f"--option=command={on_abs(HANGS)}",
    ]
    with subprocess.Popen([Path(sys.executable).with_name("regulp"), *arguments]) as regulp:
        try:
            wait_until(Path("stuck").exists)
        finally:
            os.kill(regulp.pid, number)
    assert regulp.returncode != 0
    assert_nothing_is_left()


def test_a_program_that_exits_after_answering_has_answered():
    with started("exec", command=on_abs('answer "$1"; exit 1')) as target:
        for _ in range(2):
            assert not run_smoke(target, "Abs.int8.hw")[0].any()
            wait_until(lambda: has_ended(Path("starts").read_text().split()[-1]))


def test_a_program_that_comes_back_as_another_model_is_refused_and_then_given_up():
    changes = 'hello() { echo "ok model $(wc -l < starts)" > "$1.done"; }\nrun() { exit; }'
    with started("exec", command=command(changes)) as target:
        for message in ["exited", *["was 'model 1' and is now"] * 3, *["gave up"] * 2]:
            with pytest.raises(TargetError, match=message):
                run_smoke(target, "Abs.int8.hw")
    assert starts() == 4


@pytest.mark.parametrize(
    ("program", "message"),
    [("no-such-model", "not an executable"), ("sh -c 'echo no licence; exit 1'", "status 1.*no licence")],
)
def test_a_program_that_cannot_start_is_a_set_up_error(program, message):
    with pytest.raises(SetupError, match=f"(?s){message}"), started("exec", command=program):
        pass


def test_identity_follows_the_script_and_its_arguments_without_showing_them():
    identities = []
    builds = [
        (ANSWERS, "secret"),
        (ANSWERS, "secret"),
        (ANSWERS, "other"),
        (ANSWERS + "\n# rebuilt", "secret"),
    ]
    for functions, key in builds:
        with started("exec", command=f"{command(functions)} --key={key}") as target:
            identities.append(target.identity())
    assert [identity == identities[0] for identity in identities] == [True, True, False, False]
    assert "secret" not in str(identities)
    assert identities[0]["model"] == "model 1"


@pytest.mark.parametrize(("option", "value"), [("command", " "), ("batch", "5000"), ("workers", "0")])
def test_a_bad_option_is_named(option, value):
    with pytest.raises(InputError, match=option):
        create_target("exec", {"command": "model", option: value})


def test_a_script_with_crlf_line_ends_is_named_as_such(regulp):
    Path("model.sh").write_bytes(b"#!/bin/sh\r\n")
    Path("model.sh").chmod(0o755)
    status, printed = regulp("doctor", "--target=exec", "--option=command=./model.sh")
    assert (status, "CRLF" in printed) == (2, True)


def test_the_next_batch_is_posted_while_the_program_works_on_one():
    # The first batch is answered only once the second is there.
    waits = 'until [ -e "${1%/*}/2.request" ]; do sleep 0.01; done; '
    claim = SPEC.claim("Abs.int8.hw")
    with started("exec", command=command(ANSWERS.replace("zeros", waits + "zeros")), timeout="20") as target:
        waiting = [target.submit(claim, [np.ones(size, np.uint8)]) for size in (256, 512)]
        assert [len(wait()[0]) for wait in waiting] == [256, 512]
