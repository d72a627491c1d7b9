/** What a read asks for (a spec) and what it returns (an outcome). They hold no Lucene types. */
@NullMarked
package dev.winnow.indexing.request;

import org.jspecify.annotations.NullMarked;
