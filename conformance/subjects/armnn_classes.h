// What the Arm NN subject uses of Arm NN's profiling classes. Debian's libraries of 20.08 and 23.08 export them but
// ship few of their headers, so these declarations mirror their symbols and layouts. With Arm NN's source tree, replace
// this file by includes of BufferManager.hpp, SendCounterPacket.hpp, SendTimelinePacket.hpp and, for the directory
// parser, DirectoryCaptureCommandHandler.hpp.
#pragma once

#include <armnn/Version.hpp>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#if ARMNN_MAJOR_VERSION == 22
#include <armnn/BackendId.hpp>
#include <armnn/Exceptions.hpp>
#include <armnn/profiling/ISendTimelinePacket.hpp>
#define ARMNN_PROFILING armnn::profiling
#define ARMNN_HAS_DIRECTORY_PARSER
#else
#include <client/include/ISendCounterPacket.hpp>
#include <client/include/ISendTimelinePacket.hpp>
#include <common/include/ProfilingException.hpp>
#define ARMNN_PROFILING arm::pipe
#endif

// Many members are read only by the library.
#pragma GCC diagnostic push
#ifdef __clang__
#pragma GCC diagnostic ignored "-Wunused-private-field"
#endif
#pragma GCC visibility push(default)

#if ARMNN_MAJOR_VERSION == 22
namespace arm::pipe {

class Packet {
 public:
  Packet(std::uint32_t header, std::uint32_t length, std::unique_ptr<unsigned char[]>& data)
      : header_(header), family_(header >> 26), id_((header >> 16) & 0x3ff), length_(length), data_(std::move(data)) {}

 private:
  std::uint32_t header_, family_, id_, length_;
  std::unique_ptr<unsigned char[]> data_;
};

}  // namespace arm::pipe

namespace armnn::profiling {

class BufferExhaustion : public Exception {};

struct Category {
  std::string m_Name;
  std::vector<std::uint16_t> m_Counters{};
};

struct Device {
  std::uint16_t m_Uid;
  std::string m_Name;
  std::uint16_t m_Cores;
};

struct CounterSet {
  std::uint16_t m_Uid;
  std::string m_Name;
  std::uint16_t m_Count;
};

struct Counter {
  BackendId m_BackendId;
  std::uint16_t m_Uid, m_MaxCounterUid, m_Class, m_Interpolation;
  double m_Multiplier;
  std::string m_Name, m_Description, m_Units;
  std::uint16_t m_DeviceUid, m_CounterSetUid;
};

using Categories = std::unordered_set<std::unique_ptr<Category>>;
using Devices = std::unordered_map<std::uint16_t, std::unique_ptr<Device>>;
using CounterSets = std::unordered_map<std::uint16_t, std::unique_ptr<CounterSet>>;
using Counters = std::unordered_map<std::uint16_t, std::shared_ptr<Counter>>;

class ICounterDirectory {
 public:
  virtual ~ICounterDirectory() = default;
  virtual std::uint16_t GetCategoryCount() const = 0;
  virtual std::uint16_t GetDeviceCount() const = 0;
  virtual std::uint16_t GetCounterSetCount() const = 0;
  virtual std::uint16_t GetCounterCount() const = 0;
  virtual const Categories& GetCategories() const = 0;
  virtual const Devices& GetDevices() const = 0;
  virtual const CounterSets& GetCounterSets() const = 0;
  virtual const Counters& GetCounters() const = 0;
  virtual const Category* GetCategory(const std::string& name) const = 0;
  virtual const Device* GetDevice(std::uint16_t uid) const = 0;
  virtual const CounterSet* GetCounterSet(std::uint16_t uid) const = 0;
  virtual const Counter* GetCounter(std::uint16_t uid) const = 0;
};

// A destructor that is only declared makes the compiler take the class's vtable from the library.
class CounterDirectory {
 public:
  virtual ~CounterDirectory();

 private:
  void* second_vtable_ = nullptr;  // for a base class that the parser does not go through
  Categories categories_;
  Devices devices_;
  CounterSets counter_sets_;
  Counters counters_;
};

class DirectoryCaptureCommandHandler {
 public:
  DirectoryCaptureCommandHandler(std::uint32_t family, std::uint32_t id, std::uint32_t version)
      : family_(family), id_(id), version_(version) {}
  virtual ~DirectoryCaptureCommandHandler();
  void operator()(const arm::pipe::Packet& packet);
  const ICounterDirectory& GetCounterDirectory() const;
  std::uint16_t TranslateUIDCopyToOriginal(std::uint16_t uid) { return wire_uids_[uid]; }

 private:
  std::uint32_t family_, id_, version_;
  CounterDirectory directory_;
  std::unordered_map<std::uint16_t, std::uint16_t> wire_uids_;
  bool quiet_ = true;
  bool parsed_ = false;
};

// Hands out the uids of devices and counter sets for the whole process, and throws when they run out.
std::uint16_t GetNextUid(bool peek);

struct CounterValue {
  std::uint16_t counterId;
  std::uint32_t counterValue;
};

#ifdef __x86_64__
static_assert(sizeof(DirectoryCaptureCommandHandler) == 328);
#endif

}  // namespace armnn::profiling
#endif

namespace ARMNN_PROFILING {

// The order of the virtual functions in each interface is the library's.

class IReadOnlyPacketBuffer {
 public:
  virtual ~IReadOnlyPacketBuffer() = default;
  virtual const unsigned char* GetReadableData() const = 0;
  virtual unsigned GetSize() const = 0;
  virtual void MarkRead() = 0;
};

class IPacketBuffer : public IReadOnlyPacketBuffer {
 public:
  virtual void Commit(unsigned size) = 0;
  virtual void Release() = 0;
  virtual unsigned char* GetWritableData() = 0;
  virtual void Destroy() = 0;
};
using IPacketBufferPtr = std::unique_ptr<IPacketBuffer>;

class IConsumer;

class IBufferManager {
 public:
  virtual ~IBufferManager() = default;
  virtual IPacketBufferPtr Reserve(unsigned wanted, unsigned& granted) = 0;
  virtual void Commit(IPacketBufferPtr& buffer, unsigned size, bool notify = true) = 0;
  virtual void Release(IPacketBufferPtr& buffer) = 0;
  virtual IPacketBufferPtr GetReadableBuffer() = 0;
  virtual void MarkRead(IPacketBufferPtr& buffer) = 0;
  virtual void SetConsumer(IConsumer* consumer) = 0;
  virtual void FlushReadList() = 0;
};

class BufferManager : public IBufferManager {
 public:
  BufferManager(unsigned buffer_count, unsigned buffer_size);
  ~BufferManager() override;
  IPacketBufferPtr Reserve(unsigned wanted, unsigned& granted) override;
  void Commit(IPacketBufferPtr& buffer, unsigned size, bool notify = true) override;
  void Release(IPacketBufferPtr& buffer) override;
  IPacketBufferPtr GetReadableBuffer() override;
  void MarkRead(IPacketBufferPtr& buffer) override;
  void SetConsumer(IConsumer* consumer) override;
  void FlushReadList() override;

 private:
  std::mutex mutexes_[2];  // only the size matters, and theirs differs between CPUs
  void* rest_[16];
};

class SendCounterPacket {
 public:
  explicit SendCounterPacket(IBufferManager& buffers) : buffers_(buffers) {}
  virtual ~SendCounterPacket();
  void SendStreamMetaDataPacket();
  void SendCounterDirectoryPacket(const ICounterDirectory& directory);
  void SendPeriodicCounterCapturePacket(std::uint64_t timestamp, const std::vector<CounterValue>& values);
  void SendPeriodicCounterSelectionPacket(std::uint32_t period, const std::vector<std::uint16_t>& uids);

 private:
  IBufferManager& buffers_;
  // For the metadata. 20.08 has its own, and does not look at these.
  std::string software_info_ = "ArmNN", software_version_ = ARMNN_VERSION, hardware_version_;
};

class SendTimelinePacket {
 public:
  explicit SendTimelinePacket(IBufferManager& buffers) : buffers_(buffers) {}
  virtual ~SendTimelinePacket();
  void Commit();
  void SendTimelineMessageDirectoryPackage();
  void SendTimelineLabelBinaryPacket(std::uint64_t guid, const std::string& text);
  void SendTimelineEntityBinaryPacket(std::uint64_t guid);
  void SendTimelineEventClassBinaryPacket(std::uint64_t guid, std::uint64_t name);
  void SendTimelineRelationshipBinaryPacket(ProfilingRelationshipType type, std::uint64_t guid, std::uint64_t head,
                                            std::uint64_t tail, std::uint64_t attribute);
  void SendTimelineEventBinaryPacket(std::uint64_t timestamp, int thread, std::uint64_t guid);

 private:
  IBufferManager& buffers_;
  IPacketBufferPtr open_;
  unsigned offset_ = 8, remaining_ = 0, word_size_ = 4;
  std::uint32_t header_[2] = {}, length_ = 0;
  bool sending_directory_ = false;
};

#ifdef __x86_64__
static_assert(sizeof(BufferManager) == 216 && sizeof(SendTimelinePacket) == 56 && sizeof(Counter) == 152);
#endif

}  // namespace ARMNN_PROFILING

#pragma GCC visibility pop
#pragma GCC diagnostic pop
