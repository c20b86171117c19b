#include <inttypes.h>

#include "utils/oprofile/heading.h"
#include "utils/oprofile/layout.h"

static const struct axis {
	enum op_axis bit;
	const char *tag, *title, *remedy;
} known_axes[] = {
	{ OP_AXIS_CPU, "cpu", "Samples on CPU", "cpu:N or --merge cpu" },
	{ OP_AXIS_THREAD, "tid", "Processes with a thread ID of", "tid:N or --merge tgid" },
	{ OP_AXIS_PROCESS, "tgid", "Processes with a thread group ID of",
	  "tgid:N or --merge tgid" },
	{ OP_AXIS_EVENT, "event", NULL, "event:NAME, count:N or unit-mask:N" },
};

/* The first of a set; that of events for an empty one. */
static const struct axis *axis_of(unsigned axes)
{
	const struct axis *axis = known_axes;

	while (axis->title && !(axes & axis->bit))
		axis++;
	return axis;
}

struct op_error *op_layout_check_columns(const struct op_columns *columns)
{
	unsigned axes = op_columns_axes(columns);
	const struct axis *first = axis_of(axes);
	unsigned others = axes & ~(unsigned)first->bit;

	if (!others)
		return NULL;
	return op_error_remedy(op_error_new(OP_EUSAGE,
					    "the columns can differ in %s or in %s, but not both",
					    first->tag, axis_of(others)->tag),
			       "add %s, or else %s", first->remedy, axis_of(others)->remedy);
}

static const char *value_on(struct op_page *page, const struct op_column *column,
			    const struct axis *axis)
{
	uint32_t value = axis->bit == OP_AXIS_THREAD ? column->tid : column->pid;

	if (axis->bit == OP_AXIS_CPU)
		value = column->cpu;
	return value == OP_NONE ? "all" : op_page_printf(page, "%" PRIu32, value);
}

const char *op_layout_column_name(struct op_page *page, const struct op_column *column,
				  unsigned axes)
{
	const struct op_event_setup *event = &page->profile->grid.columns.events.at[column->event];
	const struct axis *axis = axis_of(axes);

	return axis->title ? op_page_printf(page, "%s:%s", axis->tag, value_on(page, column, axis))
			   : op_page_printf(page, "%s:%" PRIu64, event->name, event->count);
}

struct op_error *op_layout_write_heading(struct op_page *page, const char *prefix)
{
	const struct op_columns *columns = &page->profile->grid.columns;
	const struct axis *axis = axis_of(op_columns_axes(columns));

	OP_TRY(op_heading_write_cpu(page->out, prefix, page->profile->session));
	op_vec_each(column, &columns->all) {
		if (!axis->title || column == columns->all.at)
			OP_TRY(op_heading_write_event(page->out, prefix,
						      columns->events.at[column->event]));
		if (axis->title)
			fprintf(page->out, "%s%s %s\n", prefix, axis->title,
				value_on(page, column, axis));
	}
	return NULL;
}
