// Moves raw CDR between standard input and output and Fast DDS, for fastdds.py.
//
// Commands:  reader|writer ID TOPIC TYPE RELIABLE LATCHED
//            delete ID
//            write ID HEX                 a plain message
//            request ID HEX READER_ID     names the reply reader, as rmw_fastrtps does
//            reply ID HEX GUID SEQUENCE   names the request
// Events:    created ID GUID
//            matched ID COUNT
//            data ID HEX SEQUENCE RELATED_GUID RELATED_SEQUENCE

#include <cstring>
#include <fastdds/dds/domain/DomainParticipant.hpp>
#include <fastdds/dds/domain/DomainParticipantFactory.hpp>
#include <fastdds/dds/publisher/DataWriter.hpp>
#include <fastdds/dds/publisher/DataWriterListener.hpp>
#include <fastdds/dds/publisher/Publisher.hpp>
#include <fastdds/dds/subscriber/DataReader.hpp>
#include <fastdds/dds/subscriber/DataReaderListener.hpp>
#include <fastdds/dds/subscriber/SampleInfo.hpp>
#include <fastdds/dds/subscriber/Subscriber.hpp>
#include <fastdds/rtps/transport/UDPv4TransportDescriptor.h>
#include <iostream>
#include <list>
#include <map>
#include <mutex>
#include <sstream>

using namespace eprosima::fastdds::dds;
namespace rtps = eprosima::fastrtps::rtps;
using Bytes = std::vector<uint8_t>;

namespace {

std::string to_hex(const uint8_t* bytes, size_t size) {
  std::string text;
  for (size_t i = 0; i < size; ++i) {
    text += "0123456789abcdef"[bytes[i] >> 4];
    text += "0123456789abcdef"[bytes[i] & 15];
  }
  return text;
}

std::string to_hex(const rtps::GUID_t& guid) {
  return to_hex(guid.guidPrefix.value, 12) + to_hex(guid.entityId.value, 4);
}

Bytes from_hex(const std::string& text) {
  const auto digit = [](char c) { return c <= '9' ? c - '0' : c - 'a' + 10; };
  Bytes bytes(text.size() / 2);
  for (size_t i = 0; i < bytes.size(); ++i) {
    bytes[i] = static_cast<uint8_t>(digit(text[2 * i]) * 16 + digit(text[2 * i + 1]));
  }
  return bytes;
}

template <typename... Words>
void emit(const Words&... words) {
  std::ostringstream line;
  ((line << words << ' '), ...);
  line << '\n';
  std::fputs(line.str().c_str(), stdout);
  std::fflush(stdout);
}

// A sample is its serialized form, encapsulation header included.
struct RawType : TopicDataType {
  explicit RawType(const std::string& name) {
    setName(name.c_str());
    m_typeSize = 1024;
    m_isGetKeyDefined = false;
    auto_fill_type_object(false);
    auto_fill_type_information(false);
  }
  bool serialize(void* data, rtps::SerializedPayload_t* payload) override {
    const auto& bytes = *static_cast<Bytes*>(data);
    std::memcpy(payload->data, bytes.data(), bytes.size());
    payload->length = static_cast<uint32_t>(bytes.size());
    return true;
  }
  bool deserialize(rtps::SerializedPayload_t* payload, void* data) override {
    static_cast<Bytes*>(data)->assign(payload->data, payload->data + payload->length);
    return true;
  }
  std::function<uint32_t()> getSerializedSizeProvider(void* data) override {
    return [data] { return static_cast<uint32_t>(static_cast<Bytes*>(data)->size()); };
  }
  void* createData() override { return new Bytes; }
  void deleteData(void* data) override { delete static_cast<Bytes*>(data); }
  bool getKey(void*, rtps::InstanceHandle_t*, bool) override { return false; }
};

struct Listener : DataReaderListener, DataWriterListener {
  explicit Listener(int id) : id(id) {}
  void on_data_available(DataReader* reader) override {
    Bytes bytes;
    SampleInfo info;
    while (reader->take_next_sample(&bytes, &info) == ReturnCode_t::RETCODE_OK) {
      if (!info.valid_data) continue;
      const auto& related = info.related_sample_identity;
      emit("data", id, to_hex(bytes.data(), bytes.size()), info.sample_identity.sequence_number().to64long(),
           to_hex(related.writer_guid()), related.sequence_number().to64long());
    }
  }
  void on_subscription_matched(DataReader*, const SubscriptionMatchedStatus& status) override {
    emit("matched", id, status.current_count);
  }
  void on_publication_matched(DataWriter*, const PublicationMatchedStatus& status) override {
    emit("matched", id, status.current_count);
  }
  int id;
};

template <typename Qos>
Qos ros_qos(Qos qos, bool reliable, bool latched) {
  qos.reliability().kind = reliable ? RELIABLE_RELIABILITY_QOS : BEST_EFFORT_RELIABILITY_QOS;
  qos.durability().kind = latched ? TRANSIENT_LOCAL_DURABILITY_QOS : VOLATILE_DURABILITY_QOS;
  qos.history().depth = latched ? 1 : 10;
  qos.endpoint().history_memory_policy = rtps::PREALLOCATED_WITH_REALLOC_MEMORY_MODE;
  qos.data_sharing().off();
  return qos;
}

class Bridge {
 public:
  explicit Bridge(DomainId_t domain) {
    // UDP only, so that a killed bridge leaves no shared-memory files behind.
    DomainParticipantQos qos;
    qos.transport().use_builtin_transports = false;
    qos.transport().user_transports.push_back(std::make_shared<eprosima::fastdds::rtps::UDPv4TransportDescriptor>());
    participant_ = DomainParticipantFactory::get_instance()->create_participant(domain, qos);
    publisher_ = participant_->create_publisher(PUBLISHER_QOS_DEFAULT);
    subscriber_ = participant_->create_subscriber(SUBSCRIBER_QOS_DEFAULT);
  }

  ~Bridge() {
    participant_->delete_contained_entities();
    DomainParticipantFactory::get_instance()->delete_participant(participant_);
  }

  void execute(std::istringstream words) {
    std::string verb;
    int id = 0;
    words >> verb >> id;
    if (verb == "reader" || verb == "writer") {
      create(verb == "reader", id, words);
    } else if (verb == "delete") {
      remove(id);
    } else {
      write(verb, id, words);
    }
  }

 private:
  void create(bool is_reader, int id, std::istream& words) {
    std::string name, type;
    bool reliable = false, latched = false;
    words >> name >> type >> reliable >> latched;
    if (participant_->find_type(type).empty()) TypeSupport(new RawType(type)).register_type(participant_);
    Topic*& topic = topics_[name];
    if (!topic) topic = participant_->create_topic(name, type, TOPIC_QOS_DEFAULT);
    Listener* listener = &listeners_.emplace_back(id);
    if (is_reader) {
      readers_[id] = subscriber_->create_datareader(topic, ros_qos(DataReaderQos(), reliable, latched), listener);
      emit("created", id, to_hex(readers_[id]->guid()));
    } else {
      writers_[id] = publisher_->create_datawriter(topic, ros_qos(DataWriterQos(), reliable, latched), listener);
      emit("created", id, to_hex(writers_[id]->guid()));
    }
  }

  void remove(int id) {
    if (const auto reader = readers_.extract(id)) subscriber_->delete_datareader(reader.mapped());
    if (const auto writer = writers_.extract(id)) publisher_->delete_datawriter(writer.mapped());
  }

  void write(const std::string& verb, int id, std::istream& words) {
    std::string hex;
    words >> hex;
    Bytes bytes = from_hex(hex);
    rtps::WriteParams params;
    auto& related = params.related_sample_identity();
    if (verb == "request") {
      int reader = 0;
      words >> reader;
      related.writer_guid() = readers_.at(reader)->guid();
    } else if (verb == "reply") {
      uint32_t sequence = 0;
      words >> hex >> sequence;
      const Bytes guid = from_hex(hex);
      std::memcpy(related.writer_guid().guidPrefix.value, guid.data(), 12);
      std::memcpy(related.writer_guid().entityId.value, guid.data() + 12, 4);
      related.sequence_number() = rtps::SequenceNumber_t(0, sequence);
    }
    writers_.at(id)->write(&bytes, params);
  }

  DomainParticipant* participant_;
  Publisher* publisher_;
  Subscriber* subscriber_;
  std::map<std::string, Topic*> topics_;
  std::map<int, DataReader*> readers_;
  std::map<int, DataWriter*> writers_;
  std::list<Listener> listeners_;
};

}  // namespace

int main(int argc, char** argv) {
  std::ios::sync_with_stdio(false);
  Bridge bridge(argc > 1 ? std::stoi(argv[1]) : 0);
  for (std::string line; std::getline(std::cin, line);) bridge.execute(std::istringstream(line));
}
