/* What opannotate's layouts share. */
#ifndef OP_OPROFILE_ANNOTATED_H
#define OP_OPROFILE_ANNOTATED_H

#include "libpp/annotation.h"
#include "utils/oprofile/options.h"

struct op_annotated {
	struct op_tool tool;
	bool source, assembly;
	const char *output_folder;
	op_path_vec search_folders, base_folders, included_files, excluded_files;
	const char *objdump_words; /* each followed by a space; NULL for none */
	bool demangles_labels, shows_line_numbers;

	struct op_session *session;
	struct op_profile profile;
	struct op_hot_functions hot;
	struct op_annotator annotator;
	struct op_index_map warned;
};

/* The comment that says how the listing was made. */
OP_MUST_CHECK struct op_error *op_annotated_write_info(struct op_annotated *annotated, FILE *out);

/* A count and a share for each column. */
void op_annotated_write_counts(const struct op_annotated *annotated, FILE *out,
			       const struct op_cost *costs);

/* The same up to the colon that starts a line's text; blank if `costs` is NULL or has no samples.
 */
void op_annotated_write_margin(const struct op_annotated *annotated, FILE *out,
			       const struct op_cost *costs);

/* The comment with the totals of the functions that start on a line. */
OP_MUST_CHECK struct op_error *op_annotated_write_totals(struct op_annotated *annotated, FILE *out,
							 const struct op_hot_function **functions,
							 size_t count);

/* Whether some column reaches the threshold. */
bool op_annotated_reaches_threshold(const struct op_annotated *annotated,
				    const struct op_cost *costs);

/* op_annotate(), with a warning for each part that an image lacks. */
OP_MUST_CHECK struct op_error *op_annotated_annotate(struct op_annotated *annotated,
						     const struct op_hot_function *function,
						     unsigned parts,
						     struct op_annotation *annotation);

/* Read it, heeding -d and -b, with a warning if it is missing or newer than its image. */
OP_MUST_CHECK struct op_error *op_annotated_read_file(struct op_annotated *annotated,
						      struct op_source_file *file);

OP_MUST_CHECK struct op_error *op_annotated_write_source(struct op_annotated *annotated, FILE *out);
OP_MUST_CHECK struct op_error *op_annotated_write_assembly(struct op_annotated *annotated,
							   FILE *out);

#endif
