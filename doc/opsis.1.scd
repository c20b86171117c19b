opsis(1)

# NAME

opsis - a sampling profiler for Linux

# SYNOPSIS

*opsis* _command_ [_option_]...

*opsis* *--help* | *--version*

# DESCRIPTION

opsis shows where a program spends its CPU time, with whole stacks. It needs no
root, no hardware counters and no rebuild.

```
opsis record ./app input.txt
opsis report
```

# COMMANDS

*record*
	Sample a command, running processes or the system. See *opsis-record*(1).

*report*
	Show where the time went. See *opsis-report*(1).

*annotate*
	Show the hot lines and instructions. See *opsis-annotate*(1).

*diff*
	Compare two sessions, against noise. See *opsis-diff*(1).

*export*
	Write a flame graph, a page, or a file for another viewer. See *opsis-export*(1).

*top*
	Watch the hottest functions live. See *opsis-top*(1).

*count*, *events*
	Count events, and list those of this machine. See *opsis-count*(1) and
	*opsis-events*(1).

*archive*
	Pack a session for another machine. See *opsis-archive*(1).

*import*
	Make one session from those of OProfile, perf and opsis. See *opsis-import*(1).

*images*
	List the ELF images inside a file. See *opsis-images*(1).

*pause*, *resume*
	Decide which samples a recording keeps. See *opsis-pause*(1).

Under the names *operf*(1), *opreport*(1), *opannotate*(1), *oparchive*(1),
*opgprof*(1), *ocount*(1), *ophelp*(1) and *opimport*(1), opsis takes OProfile's
options and prints its layouts.

# OPTIONS

Every command takes these.

*-h*, *--help*
	List its options, with examples. OProfile's tools also take *--usage*.

*--version*
	Show the version. OProfile's tools also take *-v*.

# TERMINALS AND PIPES

Work that prints nothing for a second shows its progress on standard error, if
that is a terminal. The text is gone before anything else is printed.

When the reader of its output leaves, as *head* does, a command ends silently by
SIGPIPE. It first finishes or removes any file that it has begun.

Completion is installed for bash-completion and zsh. Both ask the program, through
*opsis --complete* _word_...

# ENVIRONMENT

*NO_COLOR*
	Unless it is empty, *annotate* and *top* use no colour. Nothing else has any.

*COLUMNS*
	The width that text is fitted to.

*DEBUGINFOD_URLS*
	Servers that reading commands ask for debug files, images and sources.

*TMPDIR*
	Where *top* records, and where several sessions are added up.

# EXIT STATUS

0 on success, 1 on failure and 2 on bad usage. *record* and *count* exit with their
command's status instead, and with 125 for their own failure.

# FILES

_opsis\_data/current_, _opsis\_data/previous_
	The last two sessions.

# SEE ALSO

The manual, which is installed in _share/doc/opsis_.
