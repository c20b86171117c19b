"""Checks of the manual. Each prints what is wrong, and then fails.

manual.py links PAGE...     links lead to a file, and to a heading in it
manual.py options FILE...   each opsis command that is quoted exists, with its options
manual.py examples PAGE     runs the page's examples here, in order, and compares their wording
manual.py commands PAGE     only runs them
"""

import functools
import pathlib
import re
import subprocess
import sys

OURS = r"(?:opsis|operf|opreport|opannotate|oparchive|opgprof|ocount|ophelp|opimport)"
PROMPT = r"\w*\$ "
COMMAND = rf"(?:{OURS}|perf|cc|go) "

NOT_RUN = "|".join([
    r"(record|count|top|operf) (.* )?(-s|--system-wide|-C|--cgroup)\b",  # not only our own processes
    r"intel_pt",  # needs the hardware
    r"(?<![-\w])[A-Z]{3,}\b",  # has a placeholder, such as DIR
    r"opsis (record|count|import|archive|images|top|pause|resume)$",  # is only a command's name
])

# What stands for the reader's own processes, folders and patience.
STAND_INS = [
    (r"-p (1234|4242)", "-p $(./app 2000 >/dev/null 2>&1 & echo $!)"),
    (r"--duration 30", "--duration 0.3"),
    (r"(app\.js|java App)$", r"\1 0.5"),
    (r"(?<!\w)/var/", "var/"),
    (r"\d{4}-\d\d-\d\dT\d\d\*", "*Z"),
    (r"^opsis top .*", r"{ sleep 1; echo q; } | TERM=xterm script -qec '\g<0>' /dev/null"),
]


def blocks_of(text):
    """Its code, fenced or indented, and each command in a table."""
    pattern = r"^```\w*\n((?s:.*?))^```|(?<=\n\n)((?: {4}.*\n+)+)|^(\|.*)"
    for fenced, indented, row in re.findall(pattern, text, re.M):
        if row:
            yield from re.findall(rf"`({OURS} [^`]+)`", row)
        else:
            yield fenced or re.sub(r"(?m)^ {4}", "", indented)


def examples_of(text):
    """Each command, with the lines that it is shown to print."""
    for block in blocks_of(text):
        if re.match(PROMPT, block):
            for example in re.split(rf"(?m)^{PROMPT}", block)[1:]:
                command, *shown = example.splitlines()
                yield command, shown
        elif block.startswith("for "):
            yield block, []
        elif re.match(COMMAND, block) and not re.search(NOT_RUN, block):
            yield from ((command, []) for command in block.splitlines() if command)


def wording_of(line):
    """A pattern for the line with any figures, plurals, spacing, event and home folder."""
    varying = {r"\s*\.\.\.": ".*", r"\d+(?:[.,]\d+)*": r"[\d.,]+", r"\s+": r"\s+",
               r"cpu-clock|/home/me": r"\S+", r"(?<=[a-z])s?\b": "s?"}
    pattern, end = "", 0
    for match in re.finditer("|".join(f"({part})" for part in varying), line := line.strip()):
        pattern += re.escape(line[end:match.start()]) + list(varying.values())[match.lastindex - 1]
        end = match.end()
    return pattern + re.escape(line[end:])


def check_examples(page, compares=True):
    examples = [e for e in examples_of(page.read_text()) if not re.search(NOT_RUN, e[0])]
    if not examples:
        yield "no examples"
    for command, shown in examples:
        for pattern, replacement in STAND_INS:
            command = re.sub(pattern, replacement, command)
        print("$", command, flush=True)
        ran = subprocess.run(["bash", "-eo", "pipefail", "-c", command], stdin=subprocess.DEVNULL,
                             stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, errors="replace")
        if ran.returncode:
            yield f"{command}: status {ran.returncode}:\n{ran.stdout}"
            return
        # A table's rows differ from run to run. They are indented, and start with a figure.
        for line in shown if compares else []:
            if line.strip() and not re.match(r"\s+\d", line):
                if not re.search(rf"(?m)^\s*{wording_of(line)}\s*$", ran.stdout):
                    yield f"{command} does not print '{line}':\n{ran.stdout}"


@functools.cache
def refusal_of(words):
    """With --help first, the options are read and nothing is run."""
    at = 2 if words[0] == "opsis" else 1
    return subprocess.run([*words[:at], "--help", *words[at:]], capture_output=True, text=True).stderr


def check_options(file):
    text = file.read_text()
    quoted = rf"(?m)(?:^(?: {{2,}}|\t|{PROMPT})+|`|&& |\| (?=opsis import)|; (?=opsis (?:pause|resume)))({OURS} [^`|&;#\n]*)"
    for command in re.findall(quoted, text):
        words = tuple(command.split())
        is_placeholder = words[0] == "opsis" and not re.fullmatch("[a-z]+", "".join(words[1:2]))
        if not is_placeholder and "unknown" in refusal_of(words):
            yield f"{command}: {refusal_of(words)}"


def anchors_of(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text())
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def check_links(page):
    text = page.read_text()
    targets = re.findall(r"\]\((?!\w+://)([^)\s]+)\)", text) + re.findall(r"\b_([\w-]+\.md)_", text)
    for target in targets:
        path, _, anchor = target.partition("#")
        file = page.parent / path if path else page
        if not file.exists() or (anchor and anchor not in anchors_of(file)):
            yield f"{target} leads nowhere"


check = {"links": check_links, "options": check_options, "examples": check_examples,
         "commands": functools.partial(check_examples, compares=False)}[sys.argv[1]]
faults = [f"{name}: {fault}" for name in sys.argv[2:] for fault in check(pathlib.Path(name))]
sys.exit("\n".join(faults) or None)
