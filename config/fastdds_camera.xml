<?xml version="1.0" encoding="UTF-8"?>
<!--
  For the nodes and the commands, unless you have set a Fast DDS profile or transport of your own.

  They listen on UDP alone, with a buffer that holds several frames, because shared memory fails in two ways:
  - A stock publisher's segment is smaller than one raw frame, so best-effort frames are lost in it.
  - A killed process can leave its port broken, and whichever process gets that port next hears nothing.
  Each process replaces the port 0 with one of its own choice. Where ROS adds a UDP transport of its own, as it does to keep
  discovery on one host, a process also stops this one from sending, or each sample would be sent twice.

  A service drops its reply if it has not discovered the caller within 0.1 s, which a busy machine can miss. This waits longer.
-->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>udp_for_frames</transport_id>
      <type>UDPv4</type>
      <receiveBufferSize>16777216</receiveBufferSize>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="task_attention" is_default_profile="true">
    <rtps>
      <useBuiltinTransports>false</useBuiltinTransports>
      <userTransports>
        <transport_id>udp_for_frames</transport_id>
      </userTransports>
      <defaultUnicastLocatorList>
        <locator><udpv4><port>0</port></udpv4></locator>
      </defaultUnicastLocatorList>
    </rtps>
  </participant>
  <publisher profile_name="service">
    <qos><reliability><max_blocking_time><sec>2</sec></max_blocking_time></reliability></qos>
  </publisher>
</profiles>
