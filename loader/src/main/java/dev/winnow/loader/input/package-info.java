/**
 * The bytes and characters of a user's files, what to assume about them, and errors that name a
 * place in them.
 */
@NullMarked
package dev.winnow.loader.input;

import org.jspecify.annotations.NullMarked;
