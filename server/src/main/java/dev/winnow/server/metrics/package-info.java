/** The Prometheus series. */
@NullMarked
package dev.winnow.server.metrics;

import org.jspecify.annotations.NullMarked;
