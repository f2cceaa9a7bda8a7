<View idAttr="stumper-picture">
  <Image name="image" value="$image" zoom="true" zoomControl="true" selectionControl="false"
         maxHeight="calc(100vh - 90px)"/>
</View>
