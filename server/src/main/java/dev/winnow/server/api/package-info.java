/** What is served. {@code Routes} is the table; each handler parses, calls and replies. */
@NullMarked
package dev.winnow.server.api;

import org.jspecify.annotations.NullMarked;
