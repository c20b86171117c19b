operf(1)

# NAME

operf - record a profile, with OProfile's options

# SYNOPSIS

*operf* [_option_]... (_command_ [_argument_]... | *--pid* _pid_ | *--system-wide*)

# DESCRIPTION

Records as *opsis-record*(1) does, into _oprofile\_data/current_, for *opreport*(1).
The session before moves to _previous_. With no command, SIGINT ends the run, and
"operf: Profiler started" on standard error tells that it has begun.

The session is in the format of opsis. One that OProfile wrote in the same folder
is never changed or moved. To add to that one, convert it with *opsis-import*(1).

Unlike OProfile's, this operf exits with the command's status, keeps whole stacks
and not only pairs of functions, and names generated code. A program that links
_libopagent_ is given that of opsis.

# OPTIONS

*-e*, *--events* _list_
	Events from *ophelp*(1), each as _name_*:*_count_[*:*_unitmask_[*:*_kernel_[*:*_user_]]].
	The default is CPU_CLK_UNHALTED:100000, or 15 times that count with *-g*. With
	no hardware counters it is CPU_CLOCK:1000000. With no _count_, an event is
	sampled 1000 times a second. One with a unit mask is called _name_._mask_ in
	reports.

*-p*, *--pid* _pid_
	Record a running process and its descendants.

*-s*, *--system-wide*
	Record every process.

*-g*, *--callgraph*
	Record stacks.

*-t*, *--separate-thread*, *-c*, *--separate-cpu*
	Have *opreport* give each thread, or each CPU, its own columns. The session
	holds both in any case.

*-d*, *--session-dir* _dir_
	Keep the session in _dir_, and not in _oprofile\_data_.

*-a*, *--append*
	Add to the current session.

*-k*, *--vmlinux* _file_
	The file must exist, but is not used, and a line says so. The kernel's names
	come from _/proc/kallsyms_, which cannot be another kernel's.

*-l*, *--lazy-conversion*
	No effect: there is nothing to convert.

*-V*, *--verbose* _list_
	Any of *debug*, *record*, *convert*, *misc*, *sfile*, *arcs* and *all* acts as
	*opsis record --verbose*.

# EXIT STATUS

As for *opsis-record*(1).

# EXAMPLE

```
$ operf -g sh -c 'i=0; while [ $i -lt 100000 ]; do i=$((i+1)); done'
operf: Profiler started

Profiling done.
opsis: recorded 205 samples of CPU_CLOCK in 0.21 s, 0 lost, 100.0% whole
stacks; next: opreport
```

# SEE ALSO

*opsis*(1), *opreport*(1), *ophelp*(1), and _recording.md_ in the manual.
