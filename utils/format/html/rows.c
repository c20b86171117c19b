#include "utils/format/html/rows.h"

static uint32_t next_id(const struct op_html_columns *columns, enum op_html_column column)
{
	return (uint32_t)columns->at[column].count;
}

void op_html_add_root(struct op_html_columns *columns)
{
	struct op_html_function all = { "all", "", "", OP_HTML_PROCESS };

	op_html_add_node(columns, 0, op_html_add_function(columns, &all));
}

uint32_t op_html_add_function(struct op_html_columns *columns,
			      const struct op_html_function *function)
{
	uint32_t id = next_id(columns, OP_HTML_function_name);
	bool has_more = strcmp(function->name, function->full_name) != 0;

	op_html_put_text(columns, OP_HTML_function_name, function->name);
	op_html_put_text(columns, OP_HTML_function_full_name, has_more ? function->full_name : "");
	op_html_put_text(columns, OP_HTML_function_image, function->image);
	op_html_put_number(columns, OP_HTML_function_kind, function->kind);
	return id;
}

uint32_t op_html_add_event(struct op_html_columns *columns, struct op_page *page,
			   const struct op_event *event)
{
	uint32_t id = next_id(columns, OP_HTML_event_name);

	op_html_put_text(columns, OP_HTML_event_name, op_page_text(page, event->name));
	op_html_put_text(columns, OP_HTML_event_unit, op_page_text(page, event->unit));
	return id;
}

uint32_t op_html_add_node(struct op_html_columns *columns, uint32_t parent, uint32_t function)
{
	uint32_t id = next_id(columns, OP_HTML_node_function);

	op_html_put_number(columns, OP_HTML_node_distance, id - parent);
	op_html_put_number(columns, OP_HTML_node_function, function);
	return id;
}

void op_html_add_sample(struct op_html_columns *columns, uint32_t node, uint32_t event,
			struct op_cost cost)
{
	op_html_put_number(columns, OP_HTML_sample_node, node);
	op_html_put_number(columns, OP_HTML_sample_event, event);
	op_html_put_number(columns, OP_HTML_sample_count, cost.samples);
	op_html_put_number(columns, OP_HTML_sample_weight, cost.weight);
}
