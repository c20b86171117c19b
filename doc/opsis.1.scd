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

*export*
	Write the stacks for another tool. See *opsis-export*(1).

*images*
	List the ELF images inside a file. See *opsis-images*(1).

*import*
	Make a session from sample counts. See *opsis-import*(1).

*pause*, *resume*
	Decide which samples a recording keeps. See *opsis-pause*(1).

# EXIT STATUS

0 on success, 1 on failure and 2 on bad usage. *record* exits with its command's
status instead, and with 125 for its own failure.

# FILES

_opsis\_data/current_, _opsis\_data/previous_
	The last two sessions.

# SEE ALSO

The manual, which is installed in _share/doc/opsis_.
