<?xml version="1.0" encoding="UTF-8"?>
<!--
  Used unless you have set a Fast DDS profile or transport of your own.
  A service drops its reply if it has not discovered the caller within 0.1 s, which a busy machine can miss. This waits longer.
-->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <publisher profile_name="service">
    <qos><reliability><max_blocking_time><sec>2</sec></max_blocking_time></reliability></qos>
  </publisher>
</profiles>
