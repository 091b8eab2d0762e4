// An ordinary Arm NN program with profiling on. It runs inferences until it is killed.
// It is light on purpose: under load Arm NN fails in ways that cannot be provoked every time.
#include <armnn/Descriptors.hpp>
#include <armnn/INetwork.hpp>
#include <armnn/IRuntime.hpp>
#include <armnn/Version.hpp>
#include <array>
#include <chrono>
#include <cstdio>
#include <thread>

int main() {
  armnn::IRuntime::CreationOptions options;
  options.m_ProfilingOptions.m_EnableProfiling = true;
  options.m_ProfilingOptions.m_TimelineEnabled = true;
  const armnn::IRuntimePtr runtime = armnn::IRuntime::Create(options);

  std::array<float, 4> input_values{-1, 0, 1, 2};
  std::array<float, 4> output_values{};
  const armnn::TensorInfo tensor({1, input_values.size()}, armnn::DataType::Float32);
#if ARMNN_MAJOR_VERSION >= 26  // from 21.08 on
  armnn::TensorInfo input_tensor = tensor;
  input_tensor.SetConstant(true);
#else
  const armnn::TensorInfo& input_tensor = tensor;
#endif

  const armnn::INetworkPtr network = armnn::INetwork::Create();
  armnn::IConnectableLayer* input = network->AddInputLayer(0, "input");
  armnn::IConnectableLayer* activation = network->AddActivationLayer(armnn::ActivationDescriptor(), "activation");
  armnn::IConnectableLayer* output = network->AddOutputLayer(0, "output");
  input->GetOutputSlot(0).Connect(activation->GetInputSlot(0));
  input->GetOutputSlot(0).SetTensorInfo(tensor);
  activation->GetOutputSlot(0).Connect(output->GetInputSlot(0));
  activation->GetOutputSlot(0).SetTensorInfo(tensor);

  armnn::NetworkId id = 0;
  auto status = runtime->LoadNetwork(id, armnn::Optimize(*network, {armnn::Compute::CpuRef}, runtime->GetDeviceSpec()));
  while (status == armnn::Status::Success) {
    status = runtime->EnqueueWorkload(id, {{0, armnn::ConstTensor(input_tensor, input_values.data())}},
                                      {{0, armnn::Tensor(tensor, output_values.data())}});
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  std::fputs("pipespec-armnn-client: Arm NN could not run the network\n", stderr);
  return 1;
}
