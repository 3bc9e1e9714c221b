#!/usr/bin/env bats
# The tools as clients of a cluster that misbehaves on cue. The scenarios are in wire/failovers.py.

load support
load server

@test "while leaders move, refuse and lose answers, each record is stored and read once, in order" {
  wire failovers restless_leaders
}

@test "a leader that falls silent is left once the others have given it up, and so is a host of the URL" {
  wire failovers silent_leader
}

@test "a partition without a leader holds up neither a follower of the others nor a description" {
  wire failovers leaderless_partition
}

@test "a broker that goes on naming an old leader is not believed for ever" {
  wire failovers cut_off_broker
}

@test "a writer that the leader has forgotten goes on under a new id" {
  wire failovers forgotten_producer
}

@test "a follower names the offset at which a new leader's log diverges, and reads on from there" {
  wire failovers divergence
  wire failovers epoch_that_the_leader_never_had
}

@test "a connection whose greeting gets no answer is made again" {
  wire failovers unanswered_greeting
}

@test "a bounded read waits for a new leader whose high watermark lags" {
  wire failovers lagging_watermark
}

@test "neither a follower nor a group goes back for a high watermark that lags" {
  wire failovers standing_watermark
}

@test "a high watermark that lags neither hides a divergence nor holds up a follower's other partitions" {
  wire failovers divergence_above_a_standing_watermark
  wire failovers follower_behind_a_standing_watermark
}

@test "a fetched batch with a bad CRC stops a reader, or is named once and skipped" {
  wire failovers bad_crc
}

@test "a member follows its coordinator, and joins again where it is not known" {
  wire failovers moved_coordinator
}

@test "--timeout and SIGTERM cut retries and the wait for a silent server short" {
  wire failovers limits_cut_retries_short
}
