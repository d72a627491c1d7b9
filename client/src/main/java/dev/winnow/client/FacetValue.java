package dev.winnow.client;

import java.util.Map;

/** A value of a metadata key (a string, a number or a boolean), and how many records have it. */
public record FacetValue(Object value, long count, Map<String, Object> fields) {}
