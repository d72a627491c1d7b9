/** Text with a row on each line: CSV and its kin, PostgreSQL's COPY format, and word vectors. */
@NullMarked
package dev.winnow.loader.delimited;

import org.jspecify.annotations.NullMarked;
