#pragma once

#include "libklog/broker/authorization/authorizer.h"
#include "libklog/broker/handlers/topic_handlers.h"
#include "libklog/format/file_names.h"
#include "libklog/protocol/messages/delete_records.h"
#include "libklog/protocol/messages/erasures.h"
#include "libklog/protocol/messages/fetch.h"
#include "libklog/protocol/messages/list_offsets.h"
#include "libklog/protocol/messages/offset_for_leader_epoch.h"
#include "libklog/protocol/messages/produce.h"
#include "libklog/protocol/messages/replica_fetch.h"

// The permissions that the requests about topics and their records need.

namespace klog::authorization {

inline bool grant_creation(const Permits& permits, const std::string& topic) {
  return permits.has(Operation::create, Kind::cluster) ||
         permits.grant(Operation::create, Kind::topic, topic);
}

inline bool is_missing(MetadataCache& topics, const std::string& name) {
  bool missing = false;
  best_effort("the handler reports a topic that cannot be read", [&] { missing = !topics.find(name); });
  return missing;
}

/// Authorizes the topics that a Metadata request lists. Whoever may not describe a topic gets the same answer
/// whether the topic exists or not.
inline void authorize_named(const Authorizer& by, Call<MetadataRequest>& call,
                            std::vector<MetadataRequest::Topic>& asked) {
  auto names = by.topics.names_of(ids_in(asked));
  bool creates_some = false;
  const auto is_allowed = [&](const MetadataRequest::Topic& topic) {
    const std::string name = is_by_id(topic) ? names[topic.id.text()] : topic.name.value_or("");
    if (is_by_id(topic) && name.empty()) return true;  // The handler says that there is none.
    if (!by.permits.grant(Operation::describe, Kind::topic, name)) return false;
    if (!call.request.allow_creation || !by.creates_topics || !is_missing(by.topics, name)) return true;
    if (!grant_creation(by.permits, name)) return false;
    creates_some = true;
    return true;
  };
  authorize_each(call, asked, &MetadataResponse::topics, is_allowed,
                 [&](const MetadataRequest::Topic& topic) {
                   return is_by_id(topic) ? failure_by_id(topic_denied, topic.id, call.version())
                                          : MetadataResponse::Topic{topic_denied, topic.name.value_or("")};
                 });
  // In version 0, the handler takes an empty list to ask for all.
  if (asked.empty() && call.version() == 0)
    call.amendments.emplace(call.amendments.begin(),
                            [](MetadataResponse& response) { response.topics.clear(); });
  // Otherwise a topic that is deleted just now would be made again, with no right to create it.
  call.request.allow_creation = creates_some;
}

template <typename Request>
Verdict<Request> authorize_settings(const Permits& permits, Operation operation, Call<Request>& call) {
  using Response = typename Request::Response;
  authorize_each(
      call, call.request.resources, &Response::resources,
      [&](const auto& resource) {
        return resource.type == ResourceType::topic ? permits.grant(operation, Kind::topic, resource.name)
                                                    : permits.grant(operation, Kind::cluster);
      },
      [](const auto& resource) {
        const bool is_topic = resource.type == ResourceType::topic;
        return typename Response::Resource{
            .error = is_topic ? topic_denied : cluster_denied, .type = resource.type, .name = resource.name};
      });
  return {};
}

inline Verdict<MetadataRequest> authorize(const Authorizer& by, Call<MetadataRequest>& call) {
  const bool is_by_name = !asks_for_all(call);
  // This amendment runs before the refusals are added, so it does not remove them.
  call.amendments.emplace_back([permits = by.permits](MetadataResponse& response) {
    std::erase_if(response.topics, [&](const MetadataResponse::Topic& topic) {
      return topic.error != KafkaError::unknown_topic_id &&
             !permits.has(Operation::describe, Kind::topic, topic.name.value_or(""));
    });
  });
  if (is_by_name) {
    authorize_named(by, call, *call.request.topics);
  } else if (!by.permits.by_files().grant(Operation::describe, Kind::cluster)) {
    // The response has no error for the whole, and an empty list would pass for an empty directory.
    add_refusals(call, &MetadataResponse::topics, {MetadataResponse::Topic{topic_denied, "*"}});
  }
  return {};
}

/// The handler checks each topic itself, since only it knows which topics are on the page.
inline Verdict<DescribeTopicPartitionsRequest> authorize(const Authorizer& by,
                                                         Call<DescribeTopicPartitionsRequest>& call) {
  if (!call.request.topics.empty() || by.permits.by_files().grant(Operation::describe, Kind::cluster))
    return {};
  // As for Metadata, an empty list would pass for an empty directory.
  DescribeTopicPartitionsResponse response;
  response.topics.push_back({topic_denied, "*"});
  return response;
}

inline Verdict<ListConfigResourcesRequest> authorize(const Authorizer& by,
                                                     Call<ListConfigResourcesRequest>& call) {
  if (!by.permits.grant(Operation::describe_configs, Kind::cluster))
    return ListConfigResourcesResponse{.error = cluster_denied};
  call.amendments.emplace_back([permits = by.permits](ListConfigResourcesResponse& response) {
    std::erase_if(response.resources, [&](const ListConfigResourcesResponse::Resource& resource) {
      return resource.type == ResourceType::topic &&
             !permits.has(Operation::describe, Kind::topic, resource.name);
    });
  });
  return {};
}

inline Verdict<ProduceRequest> authorize(const Authorizer& by, Call<ProduceRequest>& call) {
  // Not as a verdict, since a request with acks=0 gets no response.
  if (const auto& id = call.request.transactional_id; id && !grant_transactions(by.permits, *id)) {
    add_refusals(call, &ProduceResponse::topics,
                 refuse_topics<ProduceResponse::Partition>(std::exchange(call.request.topics, {}),
                                                           transactional_id_denied));
  }
  // The handler authorizes the topic that it finds for an id.
  if (!call.is_by_id()) authorize_topics(by.permits, Operation::write, call);
  return {};
}

inline Verdict<FetchRequest> authorize(const Authorizer& by, Call<FetchRequest>& call) {
  if (call.request.is_from_replica() && !by.permits.grant(Operation::cluster_action, Kind::cluster)) {
    FetchResponse response;
    for (const auto& topic : call.request.topics)
      response.topics.push_back(refuse_partitions<FetchResponse::Partition>(topic, topic_denied));
    return response;
  }
  call.permits = by.permits;
  return {};
}

inline Verdict<ReplicaFetchRequest> authorize(const Authorizer& by, Call<ReplicaFetchRequest>& call) {
  const bool is_follower = call.request.replica_id >= 0;
  if (is_follower && !by.permits.grant(Operation::cluster_action, Kind::cluster))
    return ReplicaFetchResponse{cluster_denied};
  call.permits = is_follower ? by.permits.by_files() : by.permits;
  return {};
}

template <OneOf<ListOffsetsRequest, OffsetForLeaderEpochRequest> Request>
Verdict<Request> authorize(const Authorizer& by, Call<Request>& call) {
  authorize_topics(by.permits, Operation::describe, call);
  authorize_topics(by.permits.by_files(), Operation::read, call);
  return {};
}

/// A checkpoint can hold records that are about to be appended, so it takes the right to read the topic.
inline Verdict<ShippingPositionsRequest> authorize(const Authorizer& by,
                                                   Call<ShippingPositionsRequest>& call) {
  authorize_each(
      call, call.request.topics, &ShippingPositionsResponse::topics,
      [&](const std::string& topic) { return by.permits.grant(Operation::read, Kind::topic, topic); },
      [](const std::string& topic) { return ShippingPositions{topic, topic_denied}; });
  return {};
}

inline Verdict<DeleteRecordsRequest> authorize(const Authorizer& by, Call<DeleteRecordsRequest>& call) {
  authorize_topics(by.permits, Operation::remove, call);
  return {};
}

inline Verdict<FetchErasuresRequest> authorize(const Authorizer& by, Call<FetchErasuresRequest>& call) {
  const bool is_follower =
      call.request.replica_id >= 0 && by.permits.has(Operation::cluster_action, Kind::cluster);
  authorize_topics(is_follower ? by.permits.by_files() : by.permits, Operation::read, call);
  return {};
}

template <OneOf<RecordErasureRequest, CarryOutErasuresRequest> Request>
Verdict<Request> authorize(const Authorizer& by, Call<Request>& call) {
  if (by.permits.grant(Operation::remove, Kind::topic, call.request.topic)) return {};
  return typename Request::Response{topic_denied};
}

inline Verdict<CreateTopicsRequest> authorize(const Authorizer& by, Call<CreateTopicsRequest>& call) {
  call.amendments.emplace_back([permits = by.permits](CreateTopicsResponse& response) {
    for (CreateTopicsResponse::Topic& topic : response.topics) {
      if (topic.settings && !permits.has(Operation::describe_configs, Kind::topic, topic.name))
        topic.settings->clear();
      // A valid name gets this code only if it collides with a topic, which this user may not be told of.
      if (topic.error == KafkaError::invalid_topic && is_topic_name(topic.name)) {
        topic.message = fmt::format(
            "the name {} collides with another topic: Kafka does not tell '.' from '_'", topic.name);
      }
    }
  });
  authorize_each(
      call, call.request.topics, &CreateTopicsResponse::topics,
      [&](const auto& topic) { return grant_creation(by.permits, topic.name); },
      [](const auto& topic) {
        return CreateTopicsResponse::Topic{.name = topic.name, .error = topic_denied};
      });
  return {};
}

inline Verdict<CreatePartitionsRequest> authorize(const Authorizer& by, Call<CreatePartitionsRequest>& call) {
  authorize_each(
      call, call.request.topics, &CreatePartitionsResponse::topics,
      [&](const auto& topic) { return by.permits.grant(Operation::alter, Kind::topic, topic.name); },
      [](const auto& topic) { return CreatePartitionsResponse::Topic{topic.name, topic_denied}; });
  return {};
}

inline Verdict<DeleteTopicsRequest> authorize(const Authorizer& by, Call<DeleteTopicsRequest>& call) {
  const auto may_delete = [&](const std::string& name) {
    return by.permits.grant(Operation::remove, Kind::topic, name);
  };
  authorize_each(call, call.request.names, &DeleteTopicsResponse::topics, may_delete,
                 [](const std::string& name) {
                   return DeleteTopicsResponse::Topic{.name = name, .error = topic_denied};
                 });
  auto names = by.topics.names_of(ids_in(call.request.topics));
  const auto name_of = [&](const DeleteTopicsRequest::Topic& topic) {
    return topic.name ? *topic.name : names[topic.id.text()];
  };
  // An id that is unknown here goes no further, or the handler might find a topic that was not checked. The
  // handler refuses an entry that has both a name and an id.
  authorize_each(
      call, call.request.topics, &DeleteTopicsResponse::topics,
      [&](const auto& topic) {
        return (topic.name || !name_of(topic).empty()) && may_delete(name_of(topic));
      },
      [&](const auto& topic) {
        const bool is_unknown = !topic.name && name_of(topic).empty();
        return DeleteTopicsResponse::Topic{topic.name, topic.id,
                                           is_unknown ? KafkaError::unknown_topic_id : topic_denied};
      });
  return {};
}

inline Verdict<DescribeConfigsRequest> authorize(const Authorizer& by, Call<DescribeConfigsRequest>& call) {
  return authorize_settings(by.permits, Operation::describe_configs, call);
}

template <OneOf<AlterConfigsRequest, IncrementalAlterConfigsRequest> Request>
Verdict<Request> authorize(const Authorizer& by, Call<Request>& call) {
  return authorize_settings(by.permits, Operation::alter_configs, call);
}

}  // namespace klog::authorization
