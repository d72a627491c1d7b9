package dev.winnow.rerank;

/** What ends a search: being sure enough of the result, or having gone to a fixed depth. */
public sealed interface SearchRule permits Effort, SearchDepth {}
