opsis-record(1)

# NAME

opsis-record - sample a command, running processes or the system

# SYNOPSIS

*opsis record* [_option_]... [*--*] [_command_ [_argument_]...]

# DESCRIPTION

Samples _command_ with its threads and children, and writes a session for
*opsis-report*(1). With *-p*, *-s* or *--cgroup*, a command only sets how long the
recording lasts. Its own words go to standard error.

# OPTIONS

*-F*, *--frequency* _hz_
	Samples a second of each running thread. The default is 1000.

*-e*, *--event* _name_[*:*_count_[*:*_unitmask_[*:*_kernel_[*:*_user_]]]]
	An event from *opsis-events*(1), or a comma-separated list. It may be repeated.
	The default is *cycles* where there are hardware counters, and else *cpu-clock*.
	_name_*:u* and _name_*:k* keep to user mode or to the kernel.

*-p*, *--pid* _list_
	Record running processes and their descendants.

*-s*, *--system-wide*
	Record every process.

*--cgroup* _path_
	Record a cgroup: its folder, or its path in the hierarchy.

*--duration* _seconds_
	Stop recording after this long. A unit may follow: ms, s, m, h or d. A command
	runs on, and is waited for.

*--repeat* _n_
	Run the command _n_ times, up to 10000, as runs of one session. It stops after
	a run that fails or is interrupted, and exits with that run's status.

*--rotate* _time_
	Make a rolling series of sessions, each this long, with no gap between them.
	See _long-runs.md_ in the manual.

*--keep* _n_
	Keep the last _n_ finished sessions of the series. The default is 10.

*-a*, *--append*
	Add to the current session.

*--no-callgraph*
	Record no stacks.

*--jit* _list_
	Also have these runtimes name their code, which may slow them: *python*,
	*dotnet*, *erlang*, *julia*, *oprofile*, or *all*. The defaults are *ijit*,
	*itt*, *node*, *java*, *php* and *numba*.

*--no-jit*
	Set no variable for runtimes, and attach to no JVM, but for those that *--jit*
	names. Code that is announced anyway is still named.

*--jit-calls*
	Have iJIT runtimes tell of each call, as a region.

*--markers*
	Record Intel PT marks as regions, on any CPU. See _markers.md_ in the manual.

*--start-paused*
	Keep no sample until *opsis resume*, or the program's *\_\_itt\_resume*.

*--session-dir* _dir_
	Keep the session in _dir_, which is created, and not in _opsis\_data_.

*-q*, *--quiet*
	Print nothing but errors.

*-v*, *--verbose*
	Say what is set for runtimes, and which of their records are refused.

# ENVIRONMENT

*OPSIS_JOURNAL_DIR*
	The absolute path of the folder where agents keep their journals. The default
	is _/tmp/opsis-UID_.

# EXIT STATUS

The command's, or 128 plus the signal that killed it. 127 if it was not found,
126 if it could not be run, 125 if opsis failed and 2 on bad usage.

# EXAMPLE

```
$ opsis record -- g++ -O2 -c big.cc
opsis: recorded 6855 samples of cpu-clock in 7.86 s, 0 lost, 99.8% whole
stacks; next: opsis report
```

# SEE ALSO

*opsis*(1), *operf*(1), and _recording.md_, _generated-code.md_ and _troubleshooting.md_ in the manual.
