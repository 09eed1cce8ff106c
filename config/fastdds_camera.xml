<?xml version="1.0" encoding="UTF-8"?>
<!--
  Takes the place of fastdds.xml in the salience, grounding and console nodes, and has the same setting for services.
  A stock publisher's shared-memory segment is smaller than one raw frame, so best-effort frames are lost in it, and
  only the publisher can enlarge it. This asks for frames over UDP instead, into a buffer that holds several.
  The node replaces the port 0 with one of its own choice.
-->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>udp_for_frames</transport_id>
      <type>UDPv4</type>
      <receiveBufferSize>16777216</receiveBufferSize>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="salience" is_default_profile="true">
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
