ophelp(1)

# NAME

ophelp - list and check events, with OProfile's options and layouts

# SYNOPSIS

*ophelp* [_option_]... [_event_]...

# DESCRIPTION

Lists the events of *opsis-events*(1) by the names that *operf*(1) and *ocount*(1)
take. Given one event's name, it prints its number: the vendor's if there is one,
and else the kernel's.

The kernel assigns counters and shares them out, so every event is listed for all
counters, and any number of events pass the check.

# OPTIONS

*-c*, *--cpu-type* _name_
	Answer for another CPU of this architecture. It takes libpfm4's names, such as
	*skl*, and OProfile's for Intel CPUs from *i386/core_2* to *i386/skylake* and for
	*x86-64/hammer*, *x86-64/family10* and *x86-64/family15h*.

*-r*, *--get-cpu-type*
	Print the CPU's type.

*-d*, *--get-default-event*
	Print the event that *operf* samples by default.

*-e*, *--check-events*
	Check the events that follow, and print a number for each, from 0.

*-u*, *--unit-mask*
	Print the unit mask that the event gets, in decimal.

*-E*, *--extra-mask*
	Print the edge, any-thread, invert and counter-mask bits of the event's code.

*-i*, *--ignore-count*
	The events that follow have no count, as for *ocount*.

*--callgraph* _depth_
	Unless _depth_ is 0, *-d* answers for *operf -g*. The least count stays the same.

*-X*, *--xml*
	List the events as XML, in version 2.0 of OProfile's schema.

# EXIT STATUS

0, or 1 if an event is unknown or cannot be used, or 2 on bad usage.

# EXAMPLE

```
$ ophelp --get-default-event
CPU_CLOCK:1000000:0:1:1
$ ophelp -c i386/skylake --unit-mask mem_load_retired:10000:l3_miss
32
```

# SEE ALSO

*opsis*(1), and _counting.md_ in the manual.
