/* The JVM's methods, which our agent names with their descriptors: "a.B.run([IJ)V". */
#ifndef OP_IMAGE_JAVA_NAME_H
#define OP_IMAGE_JAVA_NAME_H

/* Where the descriptor starts, or NULL if `symbol` does not end with one. */
const char *op_java_descriptor(const char *symbol);

/* As "a.B.run(int[], long)", for a symbol that has one. Free the result; NULL: no memory. */
char *op_java_name_with_parameters(const char *symbol);

#endif
