package dev.winnow.indexing.search;

import tools.jackson.databind.JsonNode;

/** A string, number or boolean, and how many records have it. */
public record ValueCount(JsonNode value, int count) {}
