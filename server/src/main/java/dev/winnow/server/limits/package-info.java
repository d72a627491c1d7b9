/** Bounds on the requests that run at once and on the heap that they hold. */
@NullMarked
package dev.winnow.server.limits;

import org.jspecify.annotations.NullMarked;
