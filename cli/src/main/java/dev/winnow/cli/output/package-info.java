/** What commands write: files, progress and failures. */
@NullMarked
package dev.winnow.cli.output;

import org.jspecify.annotations.NullMarked;
