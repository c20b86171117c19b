#include "utils/counting.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>

/* As if by the signal, which is blocked so that the command is waited for. */
#define STATUS_OF_CLOSED_PIPE (128 + SIGPIPE)

void op_count_order_free(struct op_count_order *order)
{
	op_vec_free(&order->request.pids);
	op_vec_free(&order->request.tids);
	op_vec_free(&order->request.cpus);
	op_vec_free(&order->request.events);
	op_vec_free(&order->page.notes);
	op_pool_free(&order->page.text);
	if (order->page.out)
		fclose(order->page.out);
	free(order->cgroup);
	free(order->output);
}

struct op_error *op_count_order_take(struct op_count_order *order, int option, const char *value)
{
	struct op_count_request *request = &order->request;

	switch (option) {
	case OP_COUNT_OPTION_EVENTS:
		return op_events_parse_counted(value, &request->events);
	case OP_COUNT_OPTION_PIDS:
		return op_option_add_pids(&request->pids, value);
	case OP_COUNT_OPTION_TIDS:
		return op_option_add_pids(&request->tids, value);
	case OP_COUNT_OPTION_CPUS:
		return op_parse_ranges(value, &request->cpus);
	case OP_COUNT_OPTION_OUTPUT:
		return op_option_keep_path(&order->output, value);
	default:
		order->system_wide |= option == OP_COUNT_OPTION_SYSTEM;
		request->per_thread |= option == OP_COUNT_OPTION_PER_THREAD;
		request->per_cpu |= option == OP_COUNT_OPTION_PER_CPU;
		return NULL;
	}
}

int op_count_order_targets(const struct op_count_order *order)
{
	const struct op_count_request *request = &order->request;

	return !!request->pids.count + !!request->tids.count +
	       (order->system_wide || order->cgroup || request->cpus.count);
}

static enum op_scope scope_of(const struct op_count_order *order)
{
	if (order->request.pids.count || order->request.tids.count)
		return OP_SCOPE_PROCESSES;
	if (order->cgroup)
		return OP_SCOPE_CGROUP;
	return op_count_order_targets(order) ? OP_SCOPE_SYSTEM : OP_SCOPE_COMMAND;
}

static bool writes_file(const struct op_count_order *order)
{
	return order->output && strcmp(order->output, "-") != 0;
}

static struct op_error *cannot_write(const struct op_count_order *order)
{
	return op_error_errno("cannot write %s", writes_file(order) ? order->output : "the counts");
}

/*
 * Not an op_output: rounds must show as they come, and the command takes our standard output with
 * it. A file is emptied only once there is something to put in it.
 */
static struct op_error *open_output(struct op_count_order *order)
{
	bool uses_stderr = !order->output && order->request.command && order->layout->yields_stdout;
	OP_AUTO_CLOSE int fd =
		writes_file(order)
			? open(order->output, O_WRONLY | O_CREAT | O_CLOEXEC, DEFFILEMODE)
			: fcntl(uses_stderr ? STDERR_FILENO : STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);

	if (fd < 0 || !(order->page.out = fdopen(fd, "w")))
		return cannot_write(order);
	(void)OP_TAKE_FD(fd);
	return NULL;
}

static struct op_error *empty_file(const struct op_count_order *order)
{
	/* A pipe or a device has no length. */
	if (writes_file(order) && ftruncate(fileno(order->page.out), 0) && errno != EINVAL)
		return cannot_write(order);
	return NULL;
}

static struct op_error *add_notes(struct op_count_page *page, const struct op_counters *counters)
{
	bool lacks_kernel = false, has_clock = false, has_confined_clock = false;

	op_vec_each(event, &counters->request->events) {
		bool is_clock = op_event_is_clock(event);
		bool is_confined = event->kernel != OP_KERNEL_IF_ALLOWED;

		lacks_kernel |= !is_clock && !is_confined && counters->kernel_refused;
		has_clock |= is_clock;
		has_confined_clock |= is_clock && is_confined;
	}
	if (lacks_kernel)
		OP_TRY(op_vec_push(&page->notes,
				   "events in the kernel are left out; they need root, or "
				   "'sudo sysctl kernel.perf_event_paranoid=1'"));
	if (has_confined_clock)
		OP_TRY(op_vec_push(&page->notes,
				   "a clock counts user and kernel time, whichever is asked for"));
	if (has_clock && counters->request->scope == OP_SCOPE_SYSTEM)
		OP_TRY(op_vec_push(&page->notes, "a CPU's clock runs while it is idle too"));
	return NULL;
}

static struct op_error *print_rounds(struct op_count_order *order, struct op_counting *counting)
{
	struct op_count_page *page = &order->page;
	struct op_count_round round;

	OP_TRY(empty_file(order));
	do {
		OP_TRY(op_counting_next(counting, &round));
		if (round.is_last)
			OP_TRY(add_notes(page, round.counters));
		OP_TRY(order->layout->write(page, &round));
		if (fflush(page->out) || ferror(page->out))
			return cannot_write(order);
	} while (!round.is_last);

	if (!order->layout->has_notes)
		op_vec_each(note, &page->notes)
			op_say("%s", *note);
	return NULL;
}

struct op_error *op_count_order_run(struct op_count_order *order, int *status)
{
	OP_AUTO(op_counting_close) struct op_counting *counting = NULL;

	order->request.scope = scope_of(order);
	order->request.cgroup = order->cgroup;
	OP_TRY(open_output(order));
	OP_TRY(op_counting_open(&order->request, &counting));
	struct op_error *error = op_counting_start(counting);
	if (error) {
		*status = op_counting_finish(counting);
		return error;
	}
	if (!order->request.command && !order->request.duration)
		op_say("counting; Ctrl-C or 'kill -SIGINT %d' stops it", getpid());

	error = print_rounds(order, counting);
	/* Said at once, for the command may run long after this. */
	if (error && error->system_errno == EPIPE) {
		*status = STATUS_OF_CLOSED_PIPE;
		op_error_free(error);
	} else if (error) {
		*status = OP_EXIT_OWN_FAILURE;
		op_error_report(error);
	}
	int command_status = op_counting_finish(counting);
	*status = *status ?: command_status;
	return NULL;
}
