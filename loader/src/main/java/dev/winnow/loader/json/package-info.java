/** Finds the rows in JSON: on lines, in an array, inside a reply, under their ids or by column. */
@NullMarked
package dev.winnow.loader.json;

import org.jspecify.annotations.NullMarked;
