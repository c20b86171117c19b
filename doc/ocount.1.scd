ocount(1)

# NAME

ocount - count events, with OProfile's options and layouts

# SYNOPSIS

*ocount* [_option_]... (_command_ [_argument_]... | *-p* _list_ | *-r* _list_ | *-C* _list_ | *-s*)

# DESCRIPTION

Counts as *opsis-count*(1) does, and prints to standard output. With no command it
ends at SIGINT, or when the processes or threads have ended.

Unlike OProfile's, this ocount exits with the command's status, and prints the last
interval even if it is short. A task that slept through an interval has a count of
0; "Event not counted" means that no counter was free.

# OPTIONS

*-e*, *--events* _list_
	Events from *ophelp*(1), each as _name_[*:*_unitmask_[*:*_kernel_[*:*_user_]]]. The
	default is CPU_CLK_UNHALTED, or with no hardware counters CPU_CLOCK.

*-p*, *--process-list* _list_
	Count running processes and their descendants.

*-r*, *--thread-list* _list_
	Count these threads alone.

*-C*, *--cpu-list* _list_
	Count on these CPUs, such as 0,2-5.

*-s*, *--system-wide*
	Count on every CPU.

*-t*, *--separate-thread*
	Keep the threads of *-p* or *-r* apart.

*-c*, *--separate-cpu*
	Keep the CPUs of *-s* or *-C* apart.

*-i*, *--time-interval* _ms_[*:*_n_]
	Print what each _ms_ milliseconds added, and stop after _n_ rounds. _ms_ is
	rounded to a multiple of 100.

*-b*, *--brief-format*
	Print rows of the CPU or thread if they are kept apart, the event, the count,
	and the percentage of time counted. With *-i*, a _timestamp_ row leads each round.

*-f*, *--output-file* _file_
	Write the counts to _file_.

*-V*, *--verbose*
	No effect.

# EXIT STATUS

As for *opsis-record*(1).

# EXAMPLE

```
$ ocount -e PAGE_FAULTS:0:0:1,CPU_CLOCK true

Events were actively counted for 635933 nanoseconds.
Event counts (actual) for true:
	Event                     Count                    % time counted
	PAGE_FAULTS:0:0:1         45                       100.00
	CPU_CLOCK                 635,121                  100.00
```

# SEE ALSO

*opsis*(1), *ophelp*(1), and _counting.md_ in the manual.
