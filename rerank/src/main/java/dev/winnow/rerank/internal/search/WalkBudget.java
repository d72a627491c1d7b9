package dev.winnow.rerank.internal.search;

/**
 * The codes that a walk scores if it accepts every node. Under a filter it scores more.
 *
 * @param expected decides between a walk and a scan
 * @param limit ends a walk that is still unsure
 */
record WalkBudget(double expected, double limit) {}
