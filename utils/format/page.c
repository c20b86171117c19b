#include "utils/format/page.h"

#include <inttypes.h>
#include <stdarg.h>

#include "libop/base/clock.h"
#include "libop/image/demangle.h"
#include "utils/text.h"

void op_page_free(struct op_page *page)
{
	op_pool_free(&page->pool);
	op_vec_free(&page->symbols);
	op_vec_free(&page->images);
}

struct op_error *op_page_check(const struct op_page *page)
{
	return page->out_of_memory ? op_error_nomem() : NULL;
}

/* Takes NULL, from an allocation that failed. */
const char *op_page_text(struct op_page *page, const char *raw)
{
	const char *text = raw ? op_text_escape(&page->pool, raw, "") : NULL;

	page->out_of_memory |= !text;
	return text ? text : "";
}

const char *op_page_printf(struct op_page *page, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	OP_AUTO_FREE char *raw = op_vformat(format, arguments);
	va_end(arguments);
	return op_page_text(page, raw);
}

static void name_function(struct op_page *page, uint32_t function, enum op_name_style style)
{
	OP_AUTO_FREE char *name =
		op_demangle(op_profile_function(page->profile, function)->symbol, style);

	page->symbols.at[function] = op_page_text(page, name);
}

const char *op_page_symbol(struct op_page *page, uint32_t function)
{
	if (!op_succeeded(op_vec_extend(&page->symbols, (size_t)function + 1)))
		return op_page_text(page, NULL);
	if (!page->symbols.at[function])
		name_function(page, function,
			      page->shown.full_names ? OP_NAME_FULL : OP_NAME_SHORT);
	return page->symbols.at[function];
}

struct op_error *op_page_tell_overloads_apart(struct op_page *page)
{
	OP_AUTO_CLEAR(op_index_map_free) struct op_index_map first_named = { 0 };

	op_vec_each(section, &page->profile->sections) {
		op_vec_each(row, &section->rows) {
			uint32_t function = row->place.function, *first;
			const char *name =
				op_pool_string(&page->pool, op_page_symbol(page, function));

			OP_TRY_ALLOC(name && !page->out_of_memory);
			OP_TRY(op_index_map_slot(&first_named, (uintptr_t)name, function, &first));
			if (*first != function) {
				name_function(page, *first, OP_NAME_OVERLOAD);
				name_function(page, function, OP_NAME_OVERLOAD);
			}
		}
	}
	return NULL;
}

const char *op_page_image(struct op_page *page, uint32_t image)
{
	if (image == OP_NONE)
		return "";
	if (!op_succeeded(op_vec_extend(&page->images, (size_t)image + 1)))
		return op_page_text(page, NULL);
	if (!page->images.at[image])
		page->images.at[image] = op_page_text(
			page, op_image_label(&page->profile->session->images.at[image].header,
					     !page->shown.full_names, &page->pool));
	return page->images.at[image];
}

/* The run holds only their numbers. A single one is given its name. */
static const char *attached_processes(struct op_page *page, const struct op_run *run)
{
	uint64_t pid = 0;
	bool is_single = op_parse_number(run->command, &pid);

	op_vec_each(process, &page->profile->session->processes) {
		if (is_single && process->run == run->id && process->pid == pid && *process->name)
			return op_page_printf(page, "process %s %s", run->command, process->name);
	}
	return op_page_printf(page, "process %s", run->command);
}

const char *op_page_subject(struct op_page *page, const struct op_run *run)
{
	switch (run->scope) {
	case OP_SCOPE_PROCESSES:
		return attached_processes(page, run);
	case OP_SCOPE_CGROUP:
		return op_page_printf(page, "cgroup %s", run->command);
	case OP_SCOPE_SYSTEM:
		return "the whole system";
	default:
		return op_page_text(page, run->command);
	}
}

const char *op_page_quality_line(struct op_page *page)
{
	const struct op_assessment *figures = page->assessment;
	const char *selection = "", *named = "", *stacks = "", *cpu = "", *bad = "", *times = "";

	if (figures->samples != figures->session_samples)
		selection = op_page_printf(page, " of %" PRIu64, figures->session_samples);
	if (figures->samples)
		named = op_page_printf(page, ", %s named%s",
				       op_text_share(figures->named, figures->samples).text,
				       figures->unverified ? " (mtime differs)" : "");
	if (figures->stacks)
		stacks = op_page_printf(page, ", %s whole stacks (%s inferred)",
					op_text_share(figures->whole, figures->stacks).text,
					op_text_share(figures->inferred, figures->stacks).text);
	else if (figures->samples)
		stacks = ", no stacks";
	if (figures->bad_jit_records)
		bad = op_page_printf(page, ", %" PRIu64 " bad JIT records",
				     figures->bad_jit_records);
	if (figures->has_cpu_time)
		cpu = op_page_printf(page, "%.2f s CPU in ", op_ns_seconds(figures->cpu_ns));
	if (figures->wall_ns || figures->has_cpu_time)
		times = op_page_printf(page, ", %s%.2f s wall", cpu,
				       op_ns_seconds(figures->wall_ns));
	return op_page_printf(page, "%" PRIu64 "%s samples, %" PRIu64 " lost%s%s%s%s",
			      figures->samples, selection, figures->lost, bad, named, stacks,
			      times);
}

struct op_error *op_page_write_quality(struct op_page *page, FILE *out)
{
	size_t width = op_text_columns(out);

	op_text_print_wrapped(out, op_page_quality_line(page), width);
	op_vec_each(note, &page->assessment->notes)
		op_text_print_wrapped(out, op_page_printf(page, "note: %s", *note), width);
	return op_page_check(page);
}
