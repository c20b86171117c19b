opsis-count(1)

# NAME

opsis-count - count the events of a command, running processes or the system

# SYNOPSIS

*opsis count* [_option_]... [*--*] [_command_ [_argument_]...]

# DESCRIPTION

Counts events in _command_, with its threads and children, and prints the totals.
With *-p*, *-t*, *-s*, *-C* or *--cgroup*, a command only sets how long the count lasts.

The table goes to standard error when there is a command. Otherwise, and for CSV
and JSON, it goes to standard output. A count that starts with *~* is an estimate,
because the event shared a counter.

# OPTIONS

*-e*, *--event* _list_
	Events from *opsis-events*(1), each as _name_, _name_*:u*, _name_*:k* or
	_name_*:*_unitmask_[*:*_kernel_[*:*_user_]]. It may be repeated. The default is CPU
	time, context switches, migrations, page faults, cycles, instructions, branches
	and their misses, less those that cannot be counted here.

*-p*, *--pid* _list_
	Count running processes and their descendants.

*-t*, *--tid* _list_
	Count these threads alone.

*-s*, *--system-wide*
	Count on every CPU.

*-C*, *--cpu* _list_
	Count on these CPUs, such as 0,2-5.

*--cgroup* _path_
	Count a cgroup: its folder, or its path in the hierarchy.

*--per-thread*
	Keep the threads of *-p* or *-t* apart.

*--per-cpu*
	Keep CPUs apart.

*-I*, *--interval* _seconds_
	Print what each such time added. A unit may follow: ms, s, m, h or d. The least
	is 10ms.

*--duration* _seconds_
	Stop counting after this long. A command runs on, and is waited for.

*--format* *text*|*csv*|*json*
	The default is *text*.

*-o*, *--output* _file_
	Write the counts to _file_, or with *-* to standard output.

# EXIT STATUS

As for *opsis-record*(1).

# EXAMPLE

```
$ opsis count python3 -c 'x = bytearray(10**8)'

             count  event
         117.20 ms  task-clock                0.30 CPUs
                49  context-switches           125 a second
                 0  cpu-migrations               0 a second
            25,235  page-faults             64,462 a second

0.391 s wall, 0.031 s user, 0.086 s system
note: this machine has no hardware counters for cycles or instructions
```

# SEE ALSO

*opsis*(1), *ocount*(1), and _counting.md_ in the manual.
